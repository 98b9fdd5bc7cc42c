/** Cells that appear above must not move what the user is typing in or reading. */

import { Notebook } from '@jupyterlab/notebook';

/** New cells reach their height some frames after they are inserted. */
const SETTLE_MS = 1500;

export class Stillness {
  private typedIn: HTMLElement | null = null;
  private held: { node: HTMLElement; top: number } | null = null;
  private until = 0;
  private observer = new ResizeObserver(() => this.restore());

  constructor(private notebook: Notebook) {
    const node = notebook.node;
    node.addEventListener('keydown', event => this.onKey(event), true);
    for (const kind of ['wheel', 'pointerdown', 'touchmove']) {
      node.addEventListener(kind, () => (this.held = null), { capture: true, passive: true });
    }
    let active = notebook.activeCell;
    // The signal also fires when only the index of the active cell changes.
    notebook.activeCellChanged.connect((_, cell) => {
      if (cell !== active) {
        [active, this.held, this.typedIn] = [cell, null, null];
      }
    });
    this.observer.observe(notebook.viewportNode);
    notebook.disposed.connect(() => this.observer.disconnect());
  }

  private onKey(event: KeyboardEvent): void {
    if (this.notebook.mode === 'edit' && event.key.length === 1) {
      this.typedIn = this.notebook.activeCell?.node ?? null;
    } else {
      this.held = null; // this key may scroll
    }
  }

  /** Call before the section that begins at `index` changes. */
  hold(index: number, isOurs: (index: number) => boolean): void {
    this.restore();
    const view = this.notebook.outerNode.getBoundingClientRect();
    const shown = (node: HTMLElement): boolean => {
      const box = node.getBoundingClientRect();
      return box.height > 0 && box.bottom > view.top && box.top < view.bottom;
    };
    const cells = this.notebook.widgets.map(cell => cell.node);
    const typing = this.typedIn && this.notebook.mode === 'edit' && shown(this.typedIn) ? this.typedIn : null;
    const top = cells.findIndex(shown);
    // Someone who has only run the cell wants to watch it, so the empty cell below is let go.
    const node = typing ?? (top >= index && !isOurs(top) ? cells[top] : null);
    this.held = node && { node, top: node.getBoundingClientRect().top };
    if (this.held && performance.now() > this.until) {
      requestAnimationFrame(() => this.watch());
    }
    this.until = this.held ? performance.now() + SETTLE_MS : 0;
  }

  private watch(): void {
    this.restore();
    if (this.held && performance.now() < this.until) {
      requestAnimationFrame(() => this.watch());
    } else {
      [this.held, this.until] = [null, 0];
    }
  }

  private restore(): void {
    const box = this.held?.node.getBoundingClientRect();
    if (this.held && box?.height && Math.abs(box.top - this.held.top) >= 1) {
      this.notebook.outerNode.scrollTop += box.top - this.held.top;
    }
  }
}
