"""Imported first by each of our own programs, so that it starts quickly."""

import sys

# Jupyter Server brings this parser of web addresses. jsonschema, and so nbformat, imports it if it
# can, which takes most of a second. Nothing that we validate holds such an address.
sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
