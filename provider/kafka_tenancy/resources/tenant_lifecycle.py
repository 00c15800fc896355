"""The Tenant resource in the provider: passwords, which a cluster cannot show and which only go forward."""

from typing import TYPE_CHECKING

from pulumi.dynamic import CheckResult

from kafka_tenancy.claims.refusals import Refusal
from kafka_tenancy.claims.specs import TenantSpec
from kafka_tenancy.claims.writing import known_passwords
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.model.objects import Kind, ObjectKey, ObjectStates, of_kind, split_pair
from kafka_tenancy.model.passwords import password_mark
from kafka_tenancy.resources.connected import Props, is_known
from kafka_tenancy.resources.lifecycles import CLAIM_KEY, SUPPLIED, Lifecycle

if TYPE_CHECKING:
    from kafka_tenancy.deployment.run import Deployment

_RETIRED = "__retired_passwords"


class TenantLifecycle(Lifecycle[TenantSpec]):
    spec_type = TenantSpec

    def _credentials(self, props: Props) -> ObjectStates:
        return of_kind(self.spec(props).states(), Kind.CREDENTIAL) if props else {}

    def _to_rewrite(self, olds: Props, news: Props) -> set[ObjectKey]:
        """The credentials whose passwords have a reason to change. One that was reset by hand stays so."""
        before, was, now = self._credentials(olds), olds.get(SUPPLIED, {}), news.get(SUPPLIED, {})
        return {
            item
            for item, state in self._credentials(news).items()
            if before.get(item) != state or was.get(user := split_pair(item)[0]) != now.get(user)
        }

    def _leaked(self, deployment: "Deployment", olds: Props) -> dict[str, str]:
        """Each user's mark of a supplied password that `suspend` has retired without knowing it."""
        supplied = {item: state for item, state in self._credentials(olds).items() if state.source == "supplied"}
        users = {split_pair(item)[0] for item in deployment.retired(supplied)} if supplied else set()
        known, salt = olds.get("passwords", {}), deployment.cluster.password_salt
        return {user: password_mark(known[user], salt, user) for user in users & known.keys()}

    def _returning(self, deployment: "Deployment", olds: Props, news: Props) -> list[Refusal]:
        """Refuses each supplied password that was replaced before, as after `git revert` of the stack's settings."""
        key, supplied = news[CLAIM_KEY], news.get(SUPPLIED, {})
        if not supplied:
            return []
        leaked = self._leaked(deployment, olds)
        if supplied == olds.get(SUPPLIED) and not (leaked or deployment.progress.was_interrupted(key)):
            return []
        marks = [olds.get(_RETIRED, {}), *(record.retired_passwords for record in deployment.records().values())]
        marks.append({user: [mark] for user, mark in leaked.items()})
        # Until its rotation is raised, it is not written anyway, and its tenant need not be stuck.
        withheld = deployment.retired(self._credentials(news))
        return [
            Refusal(
                f"The supplied password of {user} was replaced before, and passwords only go forward. Set a new one.",
                state.tenant,
                item,
                whole_tenant=False,
                is_rejection=True,
            )
            for item, state in self._credentials(news).items()
            if state.source == "supplied" and (user := split_pair(item)[0]) in supplied
            if (retired := {mark for by_user in marks for mark in by_user.get(user, ())})
            and item not in deployment.progress.frozen(key)
            and item not in withheld
            and password_mark(supplied[user], deployment.cluster.password_salt, user) in retired
        ]

    def _review(self, deployment: "Deployment", olds: Props, news: Props) -> bool:
        found = self._returning(deployment, olds, news)
        if found and not deployment.progress.sets_tenants_aside(news[CLAIM_KEY]):
            raise TenancyError("\n".join(f"tenant {each.tenant}: {each.message}" for each in found))
        return bool(found)

    def check(self, _olds: Props, news: Props) -> CheckResult:
        # With a state, this waits for `diff`, which is told the outputs too.
        if not _olds and is_known(news) and news.get(SUPPLIED):
            with self.deployment() as deployment:
                self._review(deployment, {}, news)
        return super().check(_olds, news)

    def differs(self, deployment: "Deployment", olds: Props, news: Props) -> bool:
        is_refused = self._review(deployment, olds, news)
        return is_refused or super().differs(deployment, olds, news) or bool(self._to_rewrite(olds, news))

    def _retired(self, deployment: "Deployment", olds: Props, news: Props, left: set[str]) -> dict[str, list[str]]:
        """The marks of the supplied passwords that were replaced. Those of this run go to the ledger first."""
        before, supplied, salt = olds.get("passwords", {}), news.get(SUPPLIED, {}), deployment.cluster.password_salt
        staying = {split_pair(item)[0] for item in self._credentials(news)} - left
        was_supplied = {
            split_pair(item)[0] for item, state in self._credentials(olds).items() if state.source == "supplied"
        }
        replaced = {
            user: password_mark(before[user], salt, user)
            for user in was_supplied & staying & before.keys()
            if supplied.get(user) != before[user]
        } | self._leaked(deployment, olds)
        deployment.retire_passwords(news[CLAIM_KEY], replaced)
        known = olds.get(_RETIRED, {})
        return dict(known) | {user: [*known.get(user, ()), mark] for user, mark in replaced.items()}

    def delete(self, _id: str, _props: Props) -> None:
        super().delete(_id, _props)
        # This state is the last to know them, and a revert would supply them again.
        with self.deployment(_props) as deployment:
            if (marks := self._leaked(deployment, _props)) and _props[CLAIM_KEY] in deployment.records():
                deployment.retire_passwords(_props[CLAIM_KEY], marks)

    def write(self, deployment: "Deployment", news: Props, olds: Props) -> Props:
        key, credentials = news[CLAIM_KEY], self._credentials(news)
        deployment.set_aside(key, self._returning(deployment, olds, news))

        def left_as_they_are() -> set[str]:
            return {split_pair(item)[0] for item in deployment.progress.unapplied(key, credentials)}

        retired = self._retired(deployment, olds, news, left_as_they_are())
        deployment.apply(key, credentials, news.get(SUPPLIED, {}), self._to_rewrite(olds, news))
        left, record = left_as_they_are(), deployment.claimed(key, credentials)
        supplied = {user: text for user, text in news.get(SUPPLIED, {}).items() if user not in left}
        current = {
            item: held
            for item, state in credentials.items()
            if (held := record.held.get(item)) and held.source != "previous" and held.tenant == state.tenant
        }
        known = known_passwords(deployment.cluster, record, current, supplied)
        passwords = {split_pair(item)[0]: text for item, text in known.items()}
        outputs: Props = {
            "passwords": passwords | {user: text for user, text in olds.get("passwords", {}).items() if user in left}
        }
        return (
            outputs
            | ({_RETIRED: retired} if retired else {})
            | ({SUPPLIED: supplied} if left and SUPPLIED in news else {})
        )
