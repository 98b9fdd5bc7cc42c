import re
from pathlib import Path

import jupyter_toolmaker


def test_the_page_quotes_only_messages_that_the_product_has():
    sources = "".join(path.read_text() for path in Path(jupyter_toolmaker.__file__).parent.rglob("*.py"))
    joined = re.sub(r'"\n\s*f?"', "", sources)
    page = (Path(__file__).parents[2] / "docs/troubleshooting.md").read_text()
    quoted = [part for cell in re.findall(r"(?m)^\| (`.*?`) \|", page) for part in re.findall("`(.+?)`", cell)]
    assert len(quoted) > 30
    assert [part for part in quoted if part not in joined] == []
