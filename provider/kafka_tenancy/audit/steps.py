"""The safe steps to retire a topic, a grant or a login. What cannot be undone comes last."""

from typing import Final

_CONFIRM = "Ask its owner. Unless it is `unused`, audit again with --live --activity first."
_WAIT = "Wait as long as its rarest client may sleep. Until the next step, nothing is lost."
_DELETE = "Delete it with `kafka-topics.sh --delete`. This cannot be undone."

STEPS: Final[dict[str, list[str]]] = {
    "topic-catalog": [
        _CONFIRM,
        "Take it out of the lines that use or grant it, and merge. `preview` says who is still using it. "
        "A prefix or a foreign ACL that covers it stays, so check the access table again.",
        _WAIT,
        "Set `deletable: true` on it, and merge.",
        "Remove it from the file, and merge. This deletes its records, and cannot be undone.",
    ],
    "topic-connect": [
        _CONFIRM,
        "A Connect cluster keeps its state there. Remove that cluster from the file, and merge. It is then retained.",
        _WAIT,
        _DELETE,
    ],
    "topic-repo": ["Another repo manages it, and would make it again. Run `audit` there, and follow its steps."],
    "topic-retained": [_CONFIRM, "It has left its catalog. Remove any ACL that still names it.", _WAIT, _DELETE],
    "topic-nobody": [
        _CONFIRM,
        "No catalog manages it. Remove the grants on it, and any that would let a client create it again. Where the "
        "brokers are open by default, deny `User:*` instead, since a topic with no ACL is everyone's.",
        _WAIT,
        _DELETE,
    ],
    "grant": [
        "Remove its line, with the grantee's `consumes` or `produces`, and merge. `preview` says who is still using "
        "it, and a revert restores it. Remove one that was made by hand with `kafka-acls.sh --remove`.",
    ],
    "login": [
        "Cut it off with `kafka-tenancy suspend`, which `resume` undoes.",
        _WAIT,
        "Remove the application and the grants to it, and merge. Delete a login that was made by hand, and its ACLs, "
        "with `kafka-configs.sh` and `kafka-acls.sh`. Then `resume` it, to end the suspension.",
    ],
}
"""The steps for a grant, for a login, and for each value of a topic's `retire`."""
