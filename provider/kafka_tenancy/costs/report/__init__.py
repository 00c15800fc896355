"""The report: one HTML page that needs no other file and no network."""

import base64
import datetime
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from kafka_tenancy.costs.chargeback import Statement
from kafka_tenancy.costs.report.books import Books
from kafka_tenancy.costs.report.finance import finance_part
from kafka_tenancy.costs.report.headroom import headroom_chapter, headroom_headline
from kafka_tenancy.costs.report.lane import lane_chapter, lane_headline
from kafka_tenancy.costs.report.markup import cells_markup
from kafka_tenancy.costs.report.overview import Overview
from kafka_tenancy.costs.report.parts import Part
from kafka_tenancy.costs.report.quotas import quota_chapters
from kafka_tenancy.costs.report.teams import TeamViews
from kafka_tenancy.costs.report.use import USE_TITLE, use_chapter
from kafka_tenancy.costs.report.zones import zone_chapter, zone_headline

TITLE = "Kafka costs"


@dataclass(frozen=True)
class Page:
    statement: Statement | None
    views: Sequence[Overview]
    now: datetime.datetime
    title: str = TITLE
    is_live: bool = False

    @cached_property
    def _books(self) -> Books | None:
        return Books(self.statement, self.now.date()) if self.statement else None

    @cached_property
    def _largest_first(self) -> list[Overview]:
        return sorted(self.views, key=lambda view: -sum(rate or 0 for each in view.reserved.values() for rate in each))

    @cached_property
    def _teams(self) -> TeamViews:
        return TeamViews(self._books, self._largest_first)

    @cached_property
    def parts(self) -> list[Part]:
        views, books, link = self._largest_first, self._books, self._teams.link
        headlines = [headroom_headline(views), lane_headline(views), zone_headline(views, books)]
        chapters = [
            headroom_chapter(views),
            lane_chapter(views, books),
            zone_chapter(views, books, link),
            use_chapter(views, link),
            *quota_chapters(views, self.now),
        ]
        return [finance_part(books), self._teams.part(), Part("platform", "Platform", headlines, chapters)]

    @property
    def gaps(self) -> list[dict[str, str | None]]:
        """What the page could not show."""
        missing: list[dict[str, str | None]] = [
            {"section": chapter.title, "environment": panel.title or None, "reason": panel.cause}
            for part in self.parts
            for chapter in part.chapters
            for panel in chapter.panels
            if panel.missing
        ]
        return missing + [
            {"section": USE_TITLE, "environment": view.name, "reason": gap}
            for view in self._largest_first
            for gap in (view.usage.gaps if view.usage else ())
        ]

    def html(self) -> str:
        loader = PackageLoader("kafka_tenancy.costs.report")
        templates = Environment(
            loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
        )
        script, style = (loader.get_source(templates, name)[0] for name in ("page.js", "page.css"))
        return templates.get_template("page.html.j2").render(
            page=self,
            sheets=map(self._teams.sheet, self._teams.payers),
            cells=cells_markup,
            style=Markup(style),
            script=Markup(script),
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
