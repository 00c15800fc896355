"""A wheel of the code that is running. It needs neither the source that was installed, nor a network."""

import base64
import hashlib
import io
import tomllib
import zipfile
from importlib.metadata import distribution
from pathlib import Path

DISTRIBUTION = "kafka-tenancy"
_PACKAGE = Path(__file__).parents[1]


def dependencies() -> dict[str, list[str]]:
    """Our requirements by extra. Those under "" are always needed."""
    source = _PACKAGE.parents[1] / "pyproject.toml"
    # An editable install's record is as old as the install, and its code is not.
    if _PACKAGE.parent.name == "provider" and source.is_file():
        project = tomllib.loads(source.read_text(encoding="utf-8"))["project"]
        found = {"": project["dependencies"], **project["optional-dependencies"]}
    else:
        found = {}
        for line in distribution(DISTRIBUTION).requires or ():
            requirement, _, extra = line.partition("; extra == ")
            found.setdefault(extra.strip("'\""), []).append(requirement)
    return {extra: sorted(each) for extra, each in sorted(found.items()) if extra != "dev"}


def build_wheel() -> tuple[str, bytes]:
    """The wheel's name and content. Its version has a digest of the code, so pip notices any change."""
    installed, files = distribution(DISTRIBUTION), _package_files()
    fields = [f"Requires-Python: {installed.metadata['Requires-Python']}"]
    for extra, requirements in dependencies().items():
        fields += [f"Provides-Extra: {extra}"] if extra else []
        fields += [f"Requires-Dist: {each}" + (f"; extra == '{extra}'" if extra else "") for each in requirements]
    digest = hashlib.sha256(repr([_record(files), fields]).encode()).hexdigest()
    version = f"{installed.version.partition('+')[0]}+h{digest[:10]}"
    info = f"kafka_tenancy-{version}.dist-info"
    texts = {
        "METADATA": "\n".join(["Metadata-Version: 2.1", f"Name: {DISTRIBUTION}", f"Version: {version}", *fields, ""]),
        "WHEEL": f"Wheel-Version: 1.0\nGenerator: {DISTRIBUTION}\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "entry_points.txt": installed.read_text("entry_points.txt") or "",
    }
    files |= {f"{info}/{name}": text.encode() for name, text in texts.items()}
    files[f"{info}/RECORD"] = f"{_record(files)}{info}/RECORD,,\n".encode()
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as wheel:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            wheel.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return f"kafka_tenancy-{version}-py3-none-any.whl", content.getvalue()


def _package_files() -> dict[str, bytes]:
    # In a checkout, schemas/ is a link, which rglob does not follow.
    paths = {*_PACKAGE.rglob("*"), *(_PACKAGE / "schemas").iterdir()}
    kept = sorted(path for path in paths if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(_PACKAGE.parent).as_posix(): path.read_bytes() for path in kept}


def _record(files: dict[str, bytes]) -> str:
    digests = {name: base64.urlsafe_b64encode(hashlib.sha256(data).digest()) for name, data in files.items()}
    return "".join(f"{name},sha256={digests[name].decode().rstrip('=')},{len(files[name])}\n" for name in files)
