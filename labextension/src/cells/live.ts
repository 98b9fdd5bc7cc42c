/** Hearing a notebook's makes: from its kernel, and from the server for whatever the kernel's messages missed. */

import { NotebookActions, NotebookPanel } from '@jupyterlab/notebook';
import { Kernel, KernelMessage } from '@jupyterlab/services';
import { Poll } from '@lumino/polling';

import { Refusal, Server } from '../server';
import { Story, STORY_TYPE } from '../types';
import { Dressing } from './dressing';
import { markOf, ownMark } from './marks';
import { Sections } from './sections';
import { Stillness } from './stillness';

/** A kernel that is making a tool speaks more often than this. */
const SILENCE_MS = 5000;

export interface Surroundings {
  server: Server;
  autosaves: () => boolean;
  showTool: (reference: string) => void;
}

function storyIn(message: KernelMessage.IMessage): Story | undefined {
  const shows = KernelMessage.isDisplayDataMsg(message) || KernelMessage.isUpdateDisplayDataMsg(message);
  const story = shows ? (message.content.data[STORY_TYPE] as unknown as Story | undefined) : undefined;
  return Array.isArray(story?.cells) ? story : undefined;
}

export class LiveCells {
  private sections: Sections;
  private dressing: Dressing;
  private stillness: Stillness;
  private warm = false;
  private lastHeard = new Map<string, number>();

  constructor(
    private panel: NotebookPanel,
    private surroundings: Surroundings,
  ) {
    const { model, sessionContext } = panel.context;
    this.sections = new Sections(model);
    this.dressing = new Dressing(panel, surroundings.server, surroundings.showTool);
    this.stillness = new Stillness(panel.content);
    sessionContext.iopubMessage.connect((_, message) => this.hear(storyIn(message)), panel);
    sessionContext.kernelChanged.connect((_, change) => this.intercept(change.newValue), panel);
    this.intercept(sessionContext.session?.kernel);
    model.cells.changed.connect((_, change) => {
      const added = change.type === 'add' ? change.newValues : [];
      queueMicrotask(() => added.forEach(cell => this.sections.releaseCopy(cell)));
    }, panel);
    const poll = new Poll({ factory: () => this.catchUp(), frequency: { interval: 1000, max: 30_000 } });
    panel.disposed.connect(() => poll.dispose());
  }

  /** What becomes cells is kept out of the output, or the story would show twice and be saved twice. */
  private intercept(kernel: Kernel.IKernelConnection | null | undefined): void {
    kernel?.anyMessage.connect((_, { msg, direction }) => {
      if (direction === 'send' && msg.header.msg_type === 'execute_request' && msg.metadata.cellId) {
        const [cell, { code }] = [msg.metadata.cellId as string, (msg as KernelMessage.IExecuteRequestMsg).content];
        this.warmUp(code);
        this.sections.willRun(cell, code);
        let told = false;
        const passes = (reply: KernelMessage.IIOPubMessage): boolean => {
          const story = storyIn(reply);
          told ||= !!story?.run || !!story?.cells.some(one => one.kind === 'card' || one.kind === 'failure');
          if (!told && KernelMessage.isErrorMsg(reply) && !this.panel.isDisposed) {
            this.sections.outdate(cell);
          }
          return !this.claims(story);
        };
        // The request's future, which holds the hooks, is made just after this signal.
        queueMicrotask(() => kernel.registerMessageHook(msg.header.msg_id, passes));
      }
    }, this.panel);
  }

  /** JupyterLab fetches its Markdown parser, highlighters and MathJax on first use, which would hold up the first step. */
  private warmUp(code: string): void {
    if (!this.warm && /toolmaker|maketool|%solve/.test(code)) {
      this.warm = true;
      const { markdownParser, latexTypesetter } = this.panel.content.rendermime;
      void markdownParser?.render(['python', 'bash', 'diff'].map(name => `~~~${name}\nx\n~~~\n`).join(''));
      void latexTypesetter?.typeset(document.createElement('div'));
    }
  }

  private claims(story: Story | undefined): boolean {
    return !!story && !this.panel.isDisposed && this.sections.placeOf(story) >= 0;
  }

  private hear(story: Story | undefined): void {
    if (story) {
      this.lastHeard.set(story.run, performance.now());
      this.show(story);
    }
  }

  private show(story: Story): void {
    if (!this.claims(story)) {
      return;
    }
    const { content, context } = this.panel;
    this.stillness.hold(this.sections.placeOf(story), index => !!markOf(content.widgets[index].model));
    const active = content.activeCell;
    const next = content.widgets.slice(content.activeCellIndex).find(cell => !ownMark(cell.model));
    const focused = content.node.contains(document.activeElement);
    const began = this.sections.apply(story);
    // Shift+Enter on the make's cell lands in the old section. With that gone, the user goes on from the next cell.
    if (active?.isDisposed && next) {
      content.activeCellIndex = content.widgets.indexOf(next);
    }
    this.dressing.dress();
    this.dressing.hurry();
    if (focused && active !== content.activeCell) {
      void NotebookActions.focusActiveCell(content, { preventScroll: true });
    }
    // After a reload, the saved status cell is what says that there is a make to ask the server about.
    if (began && story.state === 'running' && this.surroundings.autosaves() && context.contentsModel?.writable) {
      context.save().catch(() => undefined); // it has shown its own dialog
    }
  }

  private async catchUp(): Promise<void> {
    for (const run of this.sections.running()) {
      if (performance.now() - (this.lastHeard.get(run) ?? -Infinity) > SILENCE_MS) {
        try {
          this.show(await this.surroundings.server.story(run));
        } catch (error) {
          if (!(error instanceof Refusal)) {
            throw error;
          }
          this.lastHeard.set(run, Infinity); // made on another machine, or into another toolbox
        }
      }
    }
  }
}
