/** The side panel: its toolbar, and what it knows of the toolbox. */

import { addIcon, checkIcon, fileUploadIcon, refreshIcon, SidePanel, ToolbarButton } from '@jupyterlab/ui-components';
import { Message } from '@lumino/messaging';
import { Poll } from '@lumino/polling';
import { Panel as LuminoPanel } from '@lumino/widgets';

import { toolboxIcon } from '../icon';
import { messageOf } from '../server';
import { Place, Services } from './context';
import { Pages } from './pages';

/** So many tools are drawn at once, and the rest of a long list follows. */
const FIRST_TOOLS = 100;

export class Toolbox extends SidePanel {
  private pages: Pages;
  private poll: Poll;
  private stamp: string | null = null;

  constructor(private services: Services) {
    super({ content: new LuminoPanel() });
    this.id = 'toolmaker-toolbox';
    this.addClass('tm-toolbox');
    this.title.icon = toolboxIcon;
    this.title.caption = 'Toolbox';
    this.node.setAttribute('role', 'region');
    this.node.setAttribute('aria-label', 'Toolbox');
    this.pages = new Pages({
      ...services,
      go: place => this.go(place),
      refresh: () => this.refresh(),
      deleted: versions => {
        this.pages.lastDeleted = versions;
        this.refresh();
        this.go({ page: 'list' });
      },
    });
    this.addWidget(this.pages);
    const buttons = {
      new: { icon: addIcon, label: 'New tool', onClick: () => this.go({ page: 'new' }) },
      import: { icon: fileUploadIcon, tooltip: 'Import a tool', onClick: () => this.go({ page: 'import' }) },
      doctor: { icon: checkIcon, tooltip: 'Check this machine', onClick: () => this.go({ page: 'doctor' }) },
      refresh: { icon: refreshIcon, tooltip: 'Refresh', onClick: () => this.refresh() },
    };
    Object.entries(buttons).forEach(([name, options]) => this.toolbar.addItem(name, new ToolbarButton(options)));
    this.poll = new Poll({
      factory: () => this.look(),
      frequency: { interval: 1000, max: 30_000 },
      standby: () => !this.isVisible || 'when-hidden',
    });
  }

  open(place: Place): void {
    this.services.reveal();
    this.go(place);
    if (place.page === 'list') {
      this.focusSearch();
    }
  }

  dispose(): void {
    this.poll.dispose();
    super.dispose();
  }

  protected onAfterShow(message: Message): void {
    super.onAfterShow(message);
    void this.poll.refresh();
  }

  protected onActivateRequest(): void {
    if (this.pages.place.page === 'list') {
      this.focusSearch();
    }
  }

  private focusSearch(): void {
    this.focusSoon('.tm-search .jp-FilterBox, .tm-invitation button');
  }

  /** React draws in a later frame. */
  private focusSoon(selector: string): void {
    requestAnimationFrame(() => setTimeout(() => this.node.querySelector<HTMLElement>(selector)?.focus()));
  }

  private go(place: Place): void {
    const leaving = place.page === 'list' && this.pages.place.page !== 'list';
    this.pages.place = place;
    this.pages.update();
    if (leaving && this.node.contains(document.activeElement)) {
      this.focusSoon('.tm-list, .tm-invitation button');
    }
  }

  private refresh(): void {
    this.stamp = null;
    void this.poll.refresh();
  }

  private async look(): Promise<void> {
    const { pages, services } = this;
    try {
      const { server } = services;
      const [{ makes, stamp }, first] = await Promise.all([
        server.makes(),
        pages.tools ? null : server.tools(FIRST_TOOLS),
      ]);
      if (first) {
        [pages.tools, pages.partial] = [first, first.length === FIRST_TOOLS];
        pages.update();
      }
      if (stamp !== this.stamp) {
        [pages.tools, pages.removed] = await Promise.all([server.tools(), server.removed()]);
        pages.partial = false;
        pages.changes++;
        pages.prune();
      }
      [this.stamp, pages.makes, pages.problem] = [stamp, makes, ''];
    } catch (error) {
      pages.problem = messageOf(error);
      throw error; // so that the poll backs off
    } finally {
      pages.update();
    }
  }
}
