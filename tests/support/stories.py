"""What the tests of the notebook's and the panel's views share."""

import threading

from msgspec.structs import replace

from jupyter_toolmaker.core.lock import digest

# Each of these would act if any view took it for markup.
HOSTILE = (
    "```\n````\n</details></pre></code><script>window.hacked = 1</script>\n\n"
    '<img src=x onerror="window.hacked = 1">\n# heading\n![image](http://127.0.0.1:9/x.png) [link](javascript:1) '
    "**bold** `code` $x^2$ \\(y\\) www.example.org http://127.0.0.1:9/\n- item\n| a | b |\n|---|---|\n&amp; ~~~"
)


class Gate:
    """A model's reply that is held back until `open`, so that a test can look at a make in the middle."""

    def __init__(self, reply):
        self._reply, self._opened, self.reached = reply, threading.Event(), False

    def __call__(self, _):
        self.reached = True
        self._opened.wait(300)
        return self._reply

    def open(self):
        self._opened.set()


def copy_of(toolbox, record, name, doc=None, created=None):
    """Store `record` again as another tool, or as another version of one."""
    spec = replace(record.spec, doc=doc or record.spec.doc)
    version, created = digest(name, doc, created)[:12], created or record.created
    copy = replace(record, name=name, spec=spec, version=version, key=digest(name), created=created)
    toolbox.add(copy)
    toolbox.select(copy)
    return copy
