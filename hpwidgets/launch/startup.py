"""What the command, and each kernel that the apps' server starts, run first."""

import sys
from typing import cast

# jsonschema, which Altair and Jupyter load, would spend over a second building this optional
# parser of IRIs. Nothing here has one to check.
cast("dict[str, object]", sys.modules).setdefault("rfc3987_syntax", None)
