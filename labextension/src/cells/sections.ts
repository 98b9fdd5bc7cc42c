/** Keeping a notebook's cells in step with the stories of its makes. */

import { ICellModel } from '@jupyterlab/cells';
import { INotebookModel } from '@jupyterlab/notebook';

import { isMagic } from '../magic';
import { Story, StoryCell } from '../types';
import { cellsOf, hash, MARK, Mark, markOf, ownMark } from './marks';

interface Progress {
  heard: number;
  complete: boolean;
  /** A cell that was placed and is gone was deleted by the user, and stays deleted. */
  placed: Set<string>;
}

export class Sections {
  private progress = new Map<string, Progress>();
  private replaced = new Set<string>();

  constructor(private model: INotebookModel) {}

  private get cells(): ICellModel[] {
    return [...this.model.cells];
  }

  /** The runs that the notebook believes are still going. */
  running(): string[] {
    return this.cells.flatMap(cell => {
      const mark = ownMark(cell);
      return mark?.make?.state === 'running' ? [mark.run] : [];
    });
  }

  /** The `%%maketool` cell that a cell of ours belongs to. */
  anchorOf(cell: ICellModel): ICellModel | undefined {
    const cells = this.cells;
    const anchor = markOf(cell)?.anchor;
    // Before nbformat 4.5 ids are not saved, and then only the place tells.
    const above = cells[cells.findIndex(other => markOf(other)?.anchor === anchor) - 1] as ICellModel | undefined;
    const found = cells.find(other => other.id === anchor) ?? above;
    return found?.type === 'code' && isMagic(found.sharedModel.getSource()) ? found : undefined;
  }

  /** A pasted copy of one of our cells is the user's. */
  releaseCopy(cell: ICellModel): void {
    const mark = cell.isDisposed ? undefined : markOf(cell);
    if (mark && cellsOf(this.cells, mark.anchor).some(other => other !== cell && sameStep(markOf(other), mark))) {
      cell.deleteMetadata(MARK);
    }
  }

  /** The index at which `story` would begin to change the notebook, or -1 if it has no place in it. */
  placeOf(story: Story): number {
    const cells = this.cells;
    const anchor = cells.findIndex(cell => cell.id === story.anchor);
    const begun = story.run ? cells.findIndex(cell => markOf(cell)?.run === story.run) : -1;
    return begun >= 0 || anchor < 0 ? begun : anchor + 1;
  }

  /** Returns whether this began a section. */
  apply(story: Story): boolean {
    let index = this.placeOf(story);
    const progress = this.progress.get(story.run) ?? { heard: 0, complete: false, placed: new Set<string>() };
    if (index < 0 || (story.run && this.replaced.has(story.run)) || progress.complete || story.heard < progress.heard) {
      return false;
    }
    const first = markOf(this.cells[index]);
    const begun = !!story.run && first?.run === story.run;
    const anchor = begun ? first.anchor : (story.anchor ?? '');
    if (!begun && !progress.placed.size) {
      const earlier = this.earlier(anchor, index);
      if (!story.run && earlier.some(cell => markOf(cell)?.make?.version === story.version)) {
        return false;
      }
      this.remove(earlier);
      index = this.placeOf(story);
    }
    progress.heard = story.heard;
    progress.complete = story.cells.some(cell => cell.kind === 'card');
    if (story.run) {
      this.progress.set(story.run, progress);
    }
    this.write(story, anchor, index, progress);
    return !begun && story.cells.length > 0;
  }

  private earlier(anchor: string, index: number): ICellModel[] {
    const below = this.cells[index];
    const adopted = markOf(below) && this.anchorOf(below)?.id === anchor ? markOf(below)?.anchor : anchor;
    return this.cells.filter(cell => [anchor, adopted].includes(markOf(cell)?.anchor));
  }

  private remove(cells: ICellModel[]): void {
    for (const cell of cells.reverse()) {
      const mark = ownMark(cell);
      if (mark) {
        this.replaced.add(mark.run);
        this.quietly(() => this.model.sharedModel.deleteCell(this.cells.indexOf(cell)));
      }
    }
  }

  private write(story: Story, anchor: string, index: number, progress: Progress): void {
    const mine = cellsOf(this.cells, anchor).filter(cell => story.run && markOf(cell)?.run === story.run);
    const present = new Map(mine.map(cell => [markOf(cell)?.key, cell]));
    const { run, state, name, version, source, hintable } = story;
    for (const told of story.cells) {
      const cell = present.get(told.key);
      const mark: Mark = { anchor, run, key: told.key, kind: told.kind, hash: hash(told.source) };
      if (told.code) {
        mark.code = told.code;
      }
      if (told.kind === 'status' || told.kind === 'card') {
        // Until its card has come, a make that has succeeded is still worth asking about.
        const reached = state === 'ok' && !progress.complete ? 'running' : state;
        mark.make = { state: reached, name, version: progress.complete ? version : '', source, hintable };
      }
      if (told.kind === 'status') {
        mark.folded = progress.complete || (markOf(cell)?.folded ?? false);
      }
      if (cell) {
        this.update(cell, told, mark);
        index = this.cells.indexOf(cell) + 1;
      } else if (!progress.placed.has(told.key)) {
        const added = { cell_type: 'markdown', source: told.source, metadata: { [MARK]: { ...mark } } };
        this.quietly(() => this.model.sharedModel.insertCell(index++, added));
      }
      progress.placed.add(told.key);
    }
  }

  private update(cell: ICellModel, told: StoryCell, mark: Mark): void {
    const before = ownMark(cell);
    if (before && (before.hash !== mark.hash || before.make?.state !== mark.make?.state)) {
      cell.sharedModel.transact(() => {
        cell.sharedModel.setSource(told.source);
        cell.setMetadata(MARK, mark);
      }, false);
    }
  }

  /** Undo is for what the user did. */
  private quietly(change: () => void): void {
    this.model.sharedModel.transact(change, false);
  }
}

function sameStep(one: Mark | undefined, other: Mark): boolean {
  return one?.run === other.run && one.key === other.key && one.hash === other.hash;
}
