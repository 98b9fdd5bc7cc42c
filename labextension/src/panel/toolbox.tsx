/** The side panel: its toolbar, what it knows of the toolbox, and which page it shows. */

import { addIcon, checkIcon, ReactWidget, refreshIcon, SidePanel, ToolbarButton } from '@jupyterlab/ui-components';
import { Message } from '@lumino/messaging';
import { Poll } from '@lumino/polling';
import { Panel as LuminoPanel } from '@lumino/widgets';
import * as React from 'react';

import { toolboxIcon } from '../icon';
import { messageOf } from '../server';
import { MakeRow, ToolRow } from '../types';
import { Panel, PanelContext, Place, Services } from './context';
import { Findings, Welcome } from './doctor';
import { ToolList } from './list';
import { MakeList, MakePage } from './makes';
import { NewTool } from './new';
import { Page, Problem } from './parts';
import { ToolPage } from './tool';

function pageAt(place: Place): React.ReactNode {
  switch (place.page) {
    case 'tool':
      return <ToolPage key={place.reference} reference={place.reference} />;
    case 'make':
      return <MakePage key={place.run} run={place.run} />;
    case 'new':
      return <NewTool />;
    case 'doctor':
      return (
        <Page title="This machine">
          <Findings />
        </Page>
      );
    default:
      return null;
  }
}

class Pages extends ReactWidget {
  place: Place = { page: 'list' };
  tools: ToolRow[] | null = null;
  makes: MakeRow[] = [];
  problem = '';

  constructor(private panel: Panel) {
    super();
    this.addClass('tm-pages');
  }

  render(): React.ReactElement {
    const makes = <MakeList makes={this.makes} />;
    const atList = this.place.page === 'list';
    // The list stays behind a page, so that its search and scroll are there on the way back.
    return (
      <PanelContext.Provider value={this.panel}>
        <div className={atList ? 'tm-home' : 'tm-home tm-behind'}>
          {this.problem && <Problem>{this.problem}</Problem>}
          {this.tools &&
            (this.tools.length ? <ToolList tools={this.tools}>{makes}</ToolList> : <Welcome>{makes}</Welcome>)}
        </div>
        {pageAt(this.place)}
      </PanelContext.Provider>
    );
  }
}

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
    this.pages = new Pages({ ...services, go: place => this.go(place), refresh: () => this.refresh() });
    this.addWidget(this.pages);
    const buttons = {
      new: { icon: addIcon, label: 'New tool', onClick: () => this.go({ page: 'new' }) },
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
      const { makes, stamp } = await services.server.makes();
      if (stamp !== this.stamp) {
        pages.tools = await services.server.tools();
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
