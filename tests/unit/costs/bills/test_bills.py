"""Bills as spreadsheets and cloud providers write them."""

import datetime
import gzip
import itertools
import json
import random
import re
import tracemalloc
from decimal import Decimal

import pytest
from babel.numbers import format_currency

from kafka_tenancy.costs.bills import files, read_bills, rows
from kafka_tenancy.costs.bills.options import Reading
from kafka_tenancy.errors import TenancyError
from support.catalogs import ROOT
from support.charges import HEADER, Finance

FOCUS = (ROOT / "tests/examples/bills/focus.csv").read_text()
EXPECTED = {("dev", "2026-11"): "1000.00", ("prod", "2026-11"): "12345.67"}


def read(text, **options):
    return read_bills([("bill.csv", text)], Reading(environments=["dev", "prod"], **options))


def sums(text, **options):
    bill = read(text, **options)
    return {(line.environment, str(line.period)): str(bill.currency.amount(line.cents)) for line in bill.lines}


def one_row(period="2026-11", amount="5", currency=""):
    return f'{HEADER}dev,"{period}","{amount}",{currency}\n'


@pytest.fixture
def finance(tmp_path, capsys):
    return Finance(tmp_path, capsys)


@pytest.mark.parametrize(
    "text",
    [
        "environment;period;amount;currency\r\ndev;2026-11;1000,00;EUR\r\nprod;2026-11;12.345,67;EUR\r\n",
        "sep=;\nEnvironment;Period;Amount (EUR)\ndev;01.11.2026;1.000\nprod;01.11.2026;12.345,67\n",
        'Kafka bill, November,,\n,,\n,Env,Month,Cost\n,Dev,Nov-26,"$1,000.00"\n\n,PROD,Nov-26,"$12,345.67"\n,,,\n',
        "amount\tperiod\tenvironment\r1000\t2026/11\tdev\r12 345,67 €\t11/2026\tprod\r",
        HEADER + ",,(USD),\ndev, 2026-11, 1000, usd.\nprod,2026-11,12345.67,USD\nTotal,,13345.67,USD\nAll net\n",
        HEADER + "dev,2026-11,1100,USD\n" + HEADER + "dev,2026-11,(100.00),USD\nprod,2026-11,1.234567E4,USD\n",
        HEADER + "dev,2026-11,1000\ndev,Subtotal,1000\nprod,11/30/2026,12000\nprod,11/01/2026,345.67\n",
        FOCUS,
        FOCUS.replace("T00:00:00Z", " 07:00:00.000").replace("2026-12-01", "2026-11-30"),
    ],
)
def test_spellings_of_one_bill(text):
    assert sums(text) == EXPECTED


@pytest.mark.parametrize(
    "period",
    [
        *("2026-11-15", "202611", "20261130", "2026M11", "11.2026", "1.11.26", "30/11/2026", "46327", "2026年11月"),
        *("November 2026", "Nov. 2026", "novembre 2026", "01-Nov-26", "Nov 1st, 2026", "Sunday, 1 November 2026"),
        *("2026-11-01T00:00:00+01:00", "11/15/2026 12:00:00 AM"),
    ],
)
def test_spellings_of_a_month(period):
    assert sums(one_row(period)) == {("dev", "2026-11"): "5.00"}


@pytest.mark.parametrize(
    ("amount", "value"),
    [
        *((each, "-1234.50") for each in ("-$1,234.50", "$-1234.5", "($1,234.50)", "1234.50-", "1234,50 CR")),
        ("\u22121\u00a0234,50 €", "-1234.50"),
        ("CHF 1\u2019234.50", "1234.50"),
        ("Fr. 1234.50", "1234.50"),
        ("₹12,34,567.00", "1234567.00"),
        ("1.234.567", "1234567.00"),
        ("0,125", "0.13"),
        (".5", "0.50"),
        ("$ -", "0.00"),
        ("JPY 1500", "1500"),
        ("1234.5678 KWD", "1234.568"),
    ],
)
def test_spellings_of_an_amount(amount, value):
    assert sums(one_row(amount=amount)) == {("dev", "2026-11"): value}


def test_any_amount_as_its_locale_prints_it():
    generator = random.Random(5)
    locales = {"en_US": "USD", "de_DE": "EUR", "fr_FR": "EUR", "de_CH": "CHF", "en_IN": "INR", "sv_SE": "SEK"}
    for locale, code in (locales | {"nl_NL": "EUR", "pt_BR": "BRL"}).items():
        for _ in range(40):
            value = Decimal(generator.randint(-(size := 10 ** generator.randint(1, 11)), size)).scaleb(-2)
            text = format_currency(value, code, locale=locale, format_type=generator.choice(["standard", "accounting"]))
            assert sums(one_row(amount=text, currency=code)) == {("dev", "2026-11"): str(value)}, text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (one_row(amount="1,234"), ":2: '1,234' could be 1234 (--decimal-mark point) or 1.234 (--decimal-mark comma)"),
        (one_row("01/11/2026"), ":2: '01/11/2026' could be 2026-11-01 (--date-order day-first) or 2026-01-11"),
        (one_row("26-Nov"), ":2: '26-Nov' is not a month or a date"),
        (one_row("2026-13"), ":2: '2026-13' is not a month or a date"),
        (one_row(""), ":2: the period is empty"),
        (one_row(amount=""), ":2: the amount is empty"),
        *((one_row(amount=x), f":2: '{x}' is not an amount") for x in ("NaN", "#REF!", "12k", "1,23.4", "5%", "(-5)")),
        (one_row(amount="1e99"), ":2: '1e99' is too large"),
        (one_row(currency="bucks"), ":2: 'bucks' is not a currency"),
        (HEADER + "dev,2026-11,1,000.00,USD\n", ":2: the row has more cells than the header's 4"),
        (HEADER + 'dev,2026-11,"5\nprod,2026-11,6\n', ":2: this is not CSV"),
        (HEADER + "\nprd,2026-11,5\n", ":3: there is no environment 'prd'. Did you mean 'prod'?"),
        (HEADER + "\x1b[0mx,2026-11,5\n", r":2: there is no environment '\x1b[0mx'"),
        (HEADER + ",2026-11,5\n", ":2: the row names no environment"),
        (HEADER + "dev,2026-11,5,USD\nprod,2026-11,5,EUR\n", ":3: this amount is in EUR, and bill.csv:2 has USD"),
        (HEADER + "dev,2026-11,$5\nprod,2026-11,£5\n", ":3: this amount is in £, and bill.csv:2 has $"),
        (one_row(amount="€5", currency="USD"), "Currencies are never mixed"),
        ("period,amount,Amount\n2026-11,1,2\n", ":1: there are 2 columns named 'amount'"),
        (HEADER, ": there is no row to charge"),
        ("", ": none of its first 50 lines is a header"),
        (FOCUS.replace('"{""environment"":""prod""}"', "env=prod"), ":5: the tags 'env=prod' are not a JSON object"),
        (FOCUS.replace('"{""environment"":""prod""}"', "NULL"), ":5: the row names no environment"),
    ],
)
def test_an_error_names_the_line_and_the_cause(text, message):
    with pytest.raises(TenancyError, match=re.escape(message)):
        read(text)


def test_errors_come_together():
    with pytest.raises(TenancyError, match=r"bill.csv:2: 'x' is not an amount.*\nbill.csv:3: '13' is not a month"):
        read(HEADER + "dev,2026-11,x\ndev,13,5\n")


def test_an_option_settles_what_reads_two_ways():
    text = one_row("01/11/2026", "1.234")
    assert sums(text, date_order="day-first", decimal_mark="comma") == {("dev", "2026-11"): "1234.00"}
    assert sums(text, date_order="month-first", decimal_mark="point") == {("dev", "2026-01"): "1.23"}
    with pytest.raises(TenancyError, match=r"'12\.50' does not fit --decimal-mark comma"):
        read(one_row(amount="12.50"), decimal_mark="comma")


def test_periods_that_are_no_month():
    assert sums(one_row("Q4 2026")) == {("dev", "2026-Q4"): "5.00"}
    text = "BillingPeriodStart,BillingPeriodEnd,BilledCost\n2026-11-15,2026-12-15,1.234\n"
    assert sums(text, only=["prod"]) == {("prod", "2026-11-15..2026-12-14"): "1.23"}


@pytest.mark.parametrize(
    ("start", "end", "period"),
    [
        ("2026-11-01", "2026-11-30", "2026-11"),
        ("2026-10-31T15:00:00Z", "2026-11-30T15:00:00Z", "2026-11"),
        ("2026-09-30T23:00:00Z", "2026-11-01T00:00:00Z", "2026-10"),
        ("10/31/2026 12:00 PM", "11/30/2026 12:00 PM", "2026-11"),
        ("2026-11-02", "2026-12-02", "2026-11-02..2026-12-01"),
        ("2026-12-02T08:00:00Z", "2027-01-01T08:00:00Z", "2026-12-02..2026-12-31"),
        ("2026-11-01", "2026-12-02", "2026-11-01..2026-12-01"),
        ("2026-10-31", "2026-11-30", "2026-10-31..2026-11-29"),
        ("2026-10-31T00:00:00Z", "2026-11-30T00:00:00Z", "2026-10-31..2026-11-29"),
        ("10/31/2026 12:00:00 AM", "11/30/2026 12:00:00 AM", "2026-10-31..2026-11-29"),
    ],
)
def test_a_span_near_a_month_is_that_month_only_if_a_zone_or_a_last_day_explains_it(start, end, period):
    text = f"BillingPeriodStart,BillingPeriodEnd,BilledCost\n{start},{end},5\n"
    assert sums(text, only=["prod"]) == {("prod", period): "5.00"}


def test_rows_are_summed_before_they_are_rounded():
    assert sums(HEADER + "dev,2026-11,0.004\n" * 1000) == {("dev", "2026-11"): "4.00"}


def test_options_choose_rows_and_columns_of_an_export(finance):
    def billed(*options, bill=FOCUS):
        return {each["environment"]: each["amount"] for each in finance.json(*options, bill=bill)["bills"]}

    assert "all of its 2 services count as Kafka's cost" in read(FOCUS).notes[0]
    assert billed("--where", "ServiceName=block storage") == {"prod": "295.00"}
    assert billed("--where", "tag:system=kafka") == {"prod": "12595.67"}
    assert billed("--amount-column", "EffectiveCost", "--env", "dev") == {"dev": "900.00"}
    by_system = ["--env-column", "tag:system", "--env-alias", "kafka=prod", "--default-env", "dev"]
    assert billed(*by_system) == {"dev": "750.00", "prod": "12595.67"}
    assert "Did you mean 'ServiceName'?" in finance.refusal("--where", "servicenam=x")


def test_one_currency_can_be_taken_from_a_mixed_bill(finance):
    report = finance.json("--env", "prod", bill=HEADER + "dev,2026-11,5,USD\nprod,2026-11,7,EUR\n")
    assert (report["total"], report["currency"]) == ("7.00", "EUR")


def test_several_files(finance):
    more = finance.write("more.csv.gz", gzip.compress(b"\xef\xbb\xbf" + one_row(amount="-100").encode()))
    report = finance.json("--bill", more)
    assert report["total"] == "13245.67"
    assert "are added up" in report["notes"][0]
    assert "names one file twice" in finance.refusal("--bill", finance.folder / "bill.csv", status=2)
    assert "never mixed" in finance.refusal("--bill", finance.write("euros.csv", one_row(currency="EUR")))


def test_files_that_cannot_be_read(finance):
    assert "absent.csv: cannot read the bill" in finance.refusal(name="absent.csv")
    assert "bill.xlsx: a bill is a CSV file" in finance.refusal(name="bill.xlsx", bill=b"PK")
    assert "cut.csv.gz: cannot read the bill" in finance.refusal(name="cut.csv.gz", bill=gzip.compress(b"a" * 99)[:-9])
    assert "bill.csv:2: the bill is not UTF-8" in finance.refusal(bill=one_row(amount="€5").encode("cp1252"))


def test_a_file_without_lines_is_refused_at_its_start(finance):
    with (finance.folder / "large.csv").open("wb") as file:
        file.truncate(100_000 * files.LONGEST_LINE)
    assert "large.csv:1: a line of a bill can have 1,000,000 characters" in finance.refusal(name="large.csv")


def test_limits_stop_an_endless_bill_and_count_only_the_rows_that_are_kept(monkeypatch):
    monkeypatch.setattr(rows, "MOST_KEPT", 50)

    def daily(item):
        yield "env,date,item,cost\n"
        yield "prod,2026-11-01 00:00:00,kafka,5\n"
        for day in itertools.count():
            yield f"prod,{datetime.date(2020, 1, 1) + datetime.timedelta(day)},{item},1\n"

    with pytest.raises(TenancyError, match=r"bill.csv:52: a bill can have 50 different dates"):
        read(daily("other"))
    with pytest.raises(TenancyError, match=r"bill.csv:53: a bill can have 50 rows whose item is a total"):
        read(daily("Total"))
    assert sums(itertools.islice(daily("other"), 500), where={"item": ["kafka"]}) == {("prod", "2026-11"): "5.00"}


def test_memory_does_not_grow_with_the_rows():
    def peak(count):
        at = (datetime.datetime(2026, 11, 1) + datetime.timedelta(seconds=n) for n in range(count))
        lines = (f'{each},1.5,"{{""env"":""dev"",""id"":""{each}""}}"\n' for each in at)
        tracemalloc.start()
        try:
            assert sums(itertools.chain(["date,cost,Tags\n"], lines)) == {("dev", "2026-11"): f"{count * 1.5:.2f}"}
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(2000) + 100_000 > peak(4000)


def test_tags_as_an_array_of_keys_and_values():
    def export(*tags):
        cells = (json.dumps(each).replace('"', '""') for each in tags)
        return "BillingPeriodStart,BilledCost,Tags\n" + "".join(f'2026-11-01 00:00:00 UTC,5,"{c}"\n' for c in cells)

    kafka, other = {"key": "system", "value": "kafka", "x_type": "label"}, {"key": "system", "value": None}
    text = export([kafka, {"key": "env", "value": "prod"}], [{"Key": "1234/env", "Value": "dev"}, kafka], [other], [])
    assert sums(text, where={"tag:system": ["kafka"]}) == {("dev", "2026-11"): "5.00", ("prod", "2026-11"): "5.00"}
    for bad in (["env"], [{"value": "dev"}], 7):
        with pytest.raises(TenancyError, match=r"bill.csv:2: the tags .* nor an array of keys and values"):
            read(export(bad))


def test_googles_own_export_has_labels_and_no_tags_and_its_months_are_pacific():
    def row(*columns):
        cells = (json.dumps([{"Key": k, "Value": v} for k, v in each.items()]).replace('"', '""') for each in columns)
        return "2026-11-01 07:00:00 UTC,2026-12-01 08:00:00 UTC,5," + ",".join(f'"{c}"' for c in cells) + "\n"

    text = "BillingPeriodStart,BillingPeriodEnd,BilledCost,x_ProjectLabels,x_Labels\n"
    text += row({"env": "prod"}, {"system": "kafka"}) + row({"environment": "prod"}, {"system": "kafka", "env": "dev"})
    text += row({"env": "prod"}, {})
    assert sums(text, where={"tag:system": ["kafka"]}) == {("dev", "2026-11"): "5.00", ("prod", "2026-11"): "5.00"}


def test_a_row_that_is_left_out_may_have_any_tags():
    text = "month,cost,service,Tags\n2026-11,5,Kafka,\n2026-11,?,Other,not JSON\n"
    assert sums(text, where={"service": ["kafka"]}, default_environment="dev") == {("dev", "2026-11"): "5.00"}


def test_an_item_named_total_counts_only_where_no_other_item_does():
    text = "env,month,item,cost\nprod,2026-11,Brokers,100\nprod,2026-11,Total,150\nprod,2026-11,Total storage,50\n"
    text += "dev,2026-11,Total,7\n"
    assert sums(text) == {("dev", "2026-11"): "7.00", ("prod", "2026-11"): "150.00"}
    assert read(text).notes == ["bill.csv: rows left out as totals: 1."]


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (HEADER + "prod,2026-11,100,USD\nprod,2026-Q4,300,USD\n", "2026-Q4 and 2026-11 overlap"),
        ("env,month,cost,tax,total\nprod,2026-11,100,20,120\n", "'cost' counts. Choose another with --amount-column"),
    ],
)
def test_what_could_be_charged_otherwise_gets_a_note(text, note):
    [found] = read(text).notes
    assert note in found
