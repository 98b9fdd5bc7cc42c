"""JupyterLab in Chromium, driven as a user would. Only setting up and looking go through its API."""

import shutil
import uuid
from contextlib import contextmanager, suppress

import nbformat
from playwright.sync_api import TimeoutError as TimedOut
from playwright.sync_api import expect, sync_playwright

PATIENCE = 180_000  # milliseconds
LOAD = "%load_ext jupyter_toolmaker"
_CURRENT = "window.jupyterapp.shell.currentWidget"
_OFFLINE = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]


@contextmanager
def chromium(width=1400, height=900, scale=1):
    program = shutil.which("chromium")
    assert program, "Install Chromium, so that `chromium` is on PATH."
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_OFFLINE)
        context = browser.new_context(viewport={"width": width, "height": height}, device_scale_factor=scale)
        context.set_default_timeout(PATIENCE)
        yield context
        browser.close()


class Lab:
    def __init__(self, context, server, path="lab"):
        self.server, self.page, self.errors = server, context.new_page(), []
        self.page.on("dialog", lambda dialog: dialog.accept())  # "Leave this page?"
        self.page.on("pageerror", lambda error: self.errors.append(error.stack))
        self.panel = self.page.get_by_role("region", name="Toolbox")
        self.dialog = self.page.locator(".jp-Dialog")
        self.page.goto(f"{server.url}{path}?token={server.token}")
        self.ready()

    @property
    def notebook(self):
        return self.page.locator("id=" + self.page.evaluate(f"{_CURRENT}.id"))

    def ready(self):
        self.page.wait_for_function("window.jupyterapp")
        self.page.evaluate("window.jupyterapp.restored.then(() => null)")
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)

    def command(self, identity, **arguments):
        """Starts it, and does not wait for its end."""
        self.page.evaluate("([id, args]) => void window.jupyterapp.commands.execute(id, args)", [identity, arguments])

    def palette(self, label):
        """Any command closes the palette, and JupyterLab runs some of its own while a page or a kernel starts."""
        for _ in range(10):
            self.page.keyboard.press("Control+Shift+C")
            with suppress(TimedOut):
                self.page.locator(".lm-CommandPalette-input").fill(label, timeout=5000)
                self.page.locator(".lm-CommandPalette-item.lm-mod-active", has_text=label).click(timeout=5000)
                return
        raise AssertionError(f"The palette does not offer {label!r}.")

    def write(self, *sources, name=None, minor=5):
        """A notebook in a folder of its own, since a folder's toolmaker.lock remembers its tools."""
        path = name or f"{uuid.uuid4().hex[:8]}/work.ipynb"
        cells = [nbformat.v4.new_code_cell(source) for source in sources]
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        notebook = nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})
        notebook.nbformat_minor = minor
        for cell in cells if minor < 5 else ():
            del cell["id"]
        (self.server.root / path).parent.mkdir(exist_ok=True)
        nbformat.write(notebook, self.server.root / path)
        return path

    def open(self, *sources, **more):
        path = self.write(LOAD, *sources, **more)
        self.show(path)
        self.idle()
        return path

    def show(self, path):
        self.command("docmanager:open", path=path)
        self.page.wait_for_function(f"path => {_CURRENT}?.context?.path === path && {_CURRENT}.isRevealed", arg=path)

    def idle(self):
        self.page.wait_for_function(
            f"""() => {_CURRENT}?.sessionContext?.session?.kernel?.status === 'idle'
            && {_CURRENT}.content.widgets.every(cell => cell.model.executionState !== 'running')"""
        )

    def select(self, index):
        self.page.evaluate(
            f"index => {{ {_CURRENT}.content.deselectAll(); {_CURRENT}.content.activeCellIndex = index }}", index
        )

    def run(self, *indices):
        for index in indices:
            self.select(index)
            self.command("notebook:run-cell")

    def run_all(self):
        self.command("notebook:run-all-cells")

    def edit(self, index, source):
        self.page.evaluate(f"([n, text]) => {_CURRENT}.model.cells.get(n).sharedModel.setSource(text)", [index, source])

    def cells(self):
        cells = self.page.evaluate(f"{_CURRENT}.model.toJSON().cells")
        return [nbformat.from_dict(cell) for cell in cells]

    def active(self):
        return self.page.evaluate(f"{_CURRENT}.content.activeCellIndex")

    def press(self, name):
        self.panel.get_by_role("button", name=name, exact=True).click()

    def ours(self, kind=""):
        return self.notebook.locator(f"[data-toolmaker={kind}]" if kind else "[data-toolmaker]")

    def save(self):
        path = self.page.evaluate(f"{_CURRENT}.context.save().then(() => {_CURRENT}.context.path)")
        return self.server.root / path

    def reload(self):
        path = self.page.evaluate(f"{_CURRENT}.context.path")
        self.page.reload()
        self.ready()
        self.show(path)

    def close_notebooks(self):
        self.page.evaluate(
            """async () => {
                const app = window.jupyterapp;
                document.querySelector('.jp-Dialog .jp-mod-reject')?.click();
                [...app.shell.widgets('main')].filter(widget => widget.context).forEach(widget => widget.dispose());
                await app.serviceManager.sessions.shutdownAll();
            }"""
        )
