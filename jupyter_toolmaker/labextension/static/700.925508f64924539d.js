"use strict";(self.rspackChunkjupyter_toolmaker=self.rspackChunkjupyter_toolmaker||[]).push([[700],{135(e,o,t){var r=t(601),a=t.n(r),n=t(314),i=(t.n(n))()(a());i.push([e.id,`/* What a tool's card says, in a cell and in the panel. */

.tm-card {
  display: grid;
  gap: 6px;
  margin: 8px 0;
  line-height: 1.45;
  overflow-wrap: anywhere;
}

.tm-line {
  position: relative;
  display: block;
  padding: 0 8px 0 28px;
}

.tm-line > .tm-mark {
  position: absolute;
  left: 7px;
}

.tm-verdict {
  --tm-tone: var(--jp-success-color1);

  padding-top: 5px;
  padding-bottom: 5px;
  border-radius: 3px;
  background: color-mix(in srgb, var(--tm-tone) 12%, transparent);
}

.tm-verdict > b {
  font-weight: normal;
}

.tm-verdict.tm-is-unsure {
  --tm-tone: var(--jp-warn-color1);
}

.tm-verdict.tm-is-failed {
  --tm-tone: var(--jp-error-color1);
}

.tm-item {
  font-family: var(--jp-code-font-family);
  font-size: calc(var(--jp-code-font-size) - 1px);
  white-space: pre-wrap;
}

.tm-card .tm-item {
  display: block;
  margin-top: 3px;
}

.tm-card .tm-line {
  white-space: pre-line;
}

.tm-card summary {
  cursor: pointer;
}

.tm-page code:not(pre code),
[data-toolmaker] .jp-RenderedHTMLCommon :not(pre) > code {
  padding: 0 3px;
  border-radius: 2px;
  background: color-mix(in srgb, currentcolor 10%, transparent);
  color: inherit;
  font-family: var(--jp-code-font-family);
  font-size: 92%;
  line-height: inherit;
}

.jp-Cell[data-toolmaker='card'] details > p {
  margin: 3px 0;
}

.jp-Cell[data-toolmaker='card'] details:last-of-type {
  padding-bottom: 4px;
}

/* The card's edge is green only if its verdict is. */
.jp-Cell[data-toolmaker='card'] .jp-RenderedHTMLCommon.jp-RenderedMarkdown:has(.tm-verdict.tm-is-unsure) {
  border-left-color: var(--jp-warn-color1);
}

.jp-Cell[data-toolmaker='card'] .jp-RenderedHTMLCommon.jp-RenderedMarkdown:has(.tm-verdict.tm-is-failed) {
  border-left-color: var(--jp-error-color1);
}
`,""]),t.d(o,{},{A:i})},33(e,o,t){var r=t(601),a=t.n(r),n=t(314),i=(t.n(n))()(a());i.push([e.id,`/* A section in a notebook: its cells sit close, and join into one box. */

.jp-Notebook .jp-Cell[data-toolmaker] {
  padding-top: 0;
  padding-bottom: 0;
  border-top-width: 0;
  border-bottom-width: 0;

  /* Where JupyterLab's input area begins. */
  --tm-margin: calc(var(--jp-cell-collapser-width) + var(--jp-cell-prompt-width));
  --tm-line: var(--jp-border-width) solid var(--jp-cell-editor-border-color);
}

.jp-Notebook .jp-Cell.tm-folded {
  display: none;
}

[data-toolmaker] .jp-InputPrompt,
[data-toolmaker] .jp-Collapser {
  min-height: 0;
  padding-top: 0;
  padding-bottom: 0;
  border-top-width: 0;
  border-bottom-width: 0;
  line-height: 0;
}

/* It would cover a one-line cell and its buttons. */
.jp-Cell[data-toolmaker].jp-mod-rendered .jp-cell-toolbar {
  display: none;
}

.jp-Cell[data-toolmaker] .jp-RenderedHTMLCommon.jp-RenderedMarkdown {
  margin: 0;
  padding: 1px 12px 1px 16px;
  border: 0;
  box-shadow: inset 3px 0 var(--jp-border-color2);
}

.jp-Cell[data-toolmaker='status'] .jp-RenderedHTMLCommon.jp-RenderedMarkdown {
  padding: 6px 110px 6px 13px;
  border: var(--tm-line);
  border-left: 3px solid var(--jp-brand-color1);
  background: var(--jp-cell-editor-background);
  box-shadow: none;
}

.jp-Cell[data-toolmaker='status'] .jp-RenderedHTMLCommon.jp-RenderedMarkdown:has(.tm-ok),
.jp-Cell[data-toolmaker='card'] .jp-RenderedHTMLCommon.jp-RenderedMarkdown {
  border-left-color: var(--jp-success-color1);
}

.jp-Cell[data-toolmaker='status'] .jp-RenderedHTMLCommon.jp-RenderedMarkdown:has(.tm-failed) {
  border-left-color: var(--jp-error-color1);
}

[data-toolmaker='status'] .tm-faint {
  margin-left: 0.5em;
}

.jp-Cell[data-toolmaker='attempt'] .jp-RenderedHTMLCommon.jp-RenderedMarkdown {
  padding-top: 3px;
}

.jp-Cell[data-toolmaker='failure'] .jp-RenderedHTMLCommon.jp-RenderedMarkdown {
  padding: 6px 120px 6px 13px;
  border-left: 3px solid var(--jp-error-color1);
  background: var(--jp-rendermime-error-background);
  box-shadow: none;
}

.jp-Cell[data-toolmaker='card'] .jp-RenderedHTMLCommon.jp-RenderedMarkdown {
  margin-top: -1px;
  padding: 10px 13px 36px;
  box-shadow: none;
  border: var(--tm-line);
  border-left: 3px solid var(--jp-success-color1);
}

.jp-Cell[data-toolmaker='card'] .jp-RenderedHTMLCommon.jp-RenderedMarkdown > p {
  margin-bottom: 8px;
}

[data-toolmaker='card'] hr {
  display: none;
}

.jp-Notebook .jp-Cell:is([data-toolmaker='card'], [data-toolmaker='failure']) {
  padding-bottom: var(--jp-cell-padding);
}

.tm-buttons {
  position: absolute;
  top: 5px;
  right: 14px;
  z-index: 2;
  display: flex;
  gap: 6px;
}

.jp-Cell:not(.jp-mod-rendered) > .tm-buttons {
  display: none;
}

[data-toolmaker='attempt'] > .tm-buttons {
  top: 1px;
  right: 17px;
}

[data-toolmaker='card'] > .tm-buttons {
  inset: auto auto 14px calc(var(--tm-margin) + 22px);
}

.tm-button {
  padding: 1px 8px;
  border: var(--jp-border-width) solid var(--jp-border-color1);
  border-radius: 3px;
  background: var(--jp-layout-color1);
  color: var(--jp-ui-font-color1);
  font: calc(var(--jp-ui-font-size1) - 1px) / 18px var(--jp-ui-font-family);
  cursor: pointer;
}

.tm-button:hover {
  background: var(--jp-layout-color2);
}

[data-toolmaker='card'] .tm-button:first-child {
  border-color: var(--jp-brand-color1);
  background: var(--jp-brand-color1);
  color: var(--jp-ui-inverse-font-color1);
}

/* What no longer matches the cell above it loses its green. */
.jp-Notebook .jp-Cell[data-toolmaker]:is(.tm-outdated, .tm-behind-its-cell) .jp-RenderedHTMLCommon.jp-RenderedMarkdown {
  border-left-color: var(--jp-warn-color1);
}

:is(.tm-outdated, .tm-behind-its-cell) .jp-RenderedMarkdown > :not(:has(.tm-old)) {
  opacity: 0.6;
  filter: grayscale(1);
}

.tm-behind-its-cell .jp-RenderedMarkdown::before {
  content: '⚠ The cell above has been edited since. Run it to bring this up to date.';
  display: block;
  margin-bottom: 6px;
  color: var(--jp-warn-color0);
  font-weight: 600;
}
`,""]),t.d(o,{},{A:i})},279(e,o,t){var r=t(601),a=t.n(r),n=t(314),i=(t.n(n))()(a());i.push([e.id,`/* The panel's forms and their results. */

.tm-form .tm-actions {
  flex-wrap: wrap;
}

.tm-form code {
  font: 0.95em var(--jp-code-font-family);
}

.tm-folder,
.tm-reading,
.tm-item-bar,
.tm-parameter > .tm-link {
  font-size: calc(var(--jp-ui-font-size1) - 1px);
}

.tm-link {
  padding: 0;
  border: 0;
  background: none;
  color: var(--jp-content-link-color);
  font-family: inherit;
  font-size: inherit;
  text-align: left;
  cursor: pointer;
}

.tm-link:hover {
  text-decoration: underline;
}

.tm-parameter {
  position: relative;
}

.tm-parameter > .tm-link {
  position: absolute;
  top: 2px;
  right: 0;
}

.tm-parameter:has(> .tm-link) > .tm-field > span {
  padding-right: 5em;
}

.tm-reading > * {
  margin-top: 4px;
}

.tm-toolbox .tm-reading > button.jp-mod-styled.tm-action {
  margin: 4px 6px 0 0;
  font-size: inherit;
}

.tm-reading[aria-busy='true'] {
  opacity: 0.4;
  pointer-events: none;
}

.tm-caution {
  padding: 1px 0 1px 8px;
  border-left: 3px solid var(--jp-warn-color1);
  white-space: pre-wrap;
}

.tm-unreadable {
  border-color: var(--jp-error-color1);
}

.tm-faded {
  opacity: 0.55;
}

.tm-faded .tm-result {
  box-shadow: none;
}

/* A reversed column starts scrolled to its end, which is where a log grows. */
.tm-log {
  display: flex;
  flex-direction: column-reverse;
  max-height: 12em;
  overflow: auto;
}

.tm-log > .tm-text {
  flex: none;
  max-height: none;
}

.tm-item {
  display: grid;
  grid-template-columns: minmax(0, 1fr);
  gap: 3px;
}

.tm-item img {
  background: white;
  cursor: zoom-in;
}

.tm-item-bar {
  display: flex;
  flex-wrap: wrap;
  gap: 0 10px;
}

.tm-item-bar > :first-child {
  margin-right: auto;
}

.tm-grid {
  max-height: 22em;
  overflow: auto;
  border: var(--jp-border-width) solid var(--jp-border-color2);
  border-radius: 3px;
  font-size: calc(var(--jp-ui-font-size1) - 1px);
  font-variant-numeric: tabular-nums;
}

.tm-grid table {
  min-width: 100%;
  border-spacing: 0;
}

.tm-grid :is(th, td) {
  padding: 2px 8px;
  text-align: right;
  white-space: pre;
}

.tm-grid th {
  position: sticky;
  top: 0;
  background: var(--jp-layout-color2);
}

.tm-grid th .tm-faint {
  font-weight: normal;
}

.tm-grid tr + tr td {
  border-top: var(--jp-border-width) solid var(--jp-border-color3);
}

.jp-Dialog-content:has(.tm-enlarged) {
  max-width: 94vw;
  max-height: 94vh;
}

.jp-Dialog-content:has(.tm-enlarged) .jp-Dialog-header {
  max-width: 50em;
  font: var(--jp-code-font-size) var(--jp-code-font-family);
  overflow-wrap: anywhere;
}

.tm-enlarged > :is(.tm-grid, .tm-text) {
  width: fit-content;
  min-width: 20em;
  max-width: 100%;
  max-height: calc(94vh - 170px);
  font-size: var(--jp-ui-font-size1);
}

.tm-enlarged > img {
  display: block;
  min-width: 50vw;
  max-width: 100%;
  max-height: calc(94vh - 170px);
  margin: auto;
  background: white;
  object-fit: contain;
}
`,""]),t.d(o,{},{A:i})},646(e,o,t){var r=t(601),a=t.n(r),n=t(314),i=t.n(n),d=t(345),p=t(33),l=t(724),m=t(279),s=t(135),c=i()(a());c.i(d.A),c.i(p.A),c.i(l.A),c.i(m.A),c.i(s.A),c.push([e.id,`
`,""]),t.d(o,{},{A:c})},724(e,o,t){var r=t(601),a=t.n(r),n=t(314),i=(t.n(n))()(a());i.push([e.id,`/* The side panel. */

.tm-toolbox {
  min-width: 280px;
  background: var(--jp-layout-color1);
  color: var(--jp-ui-font-color1);
  font-size: var(--jp-ui-font-size1);
}

.tm-toolbox .jp-SidePanel-content {
  display: flex;
  min-height: 0;
}

.tm-pages {
  position: relative;
  flex: 1;
  line-height: 1.45;
}

.tm-home,
.tm-page {
  position: absolute;
  inset: 0;
  display: flex;
  flex-direction: column;
  outline: none;
}

.tm-behind {
  visibility: hidden;
}

.tm-toolbox :is(summary, button, .tm-list):focus-visible {
  outline: 2px solid var(--jp-brand-color1);
  outline-offset: -2px;
}

.tm-search {
  padding: 8px 10px 0;
}

.tm-search .jp-FilterBox {
  width: 100%;
}

.tm-heading {
  margin: 0;
  padding: 12px 12px 4px;
  color: var(--jp-ui-font-color2);
  font-size: var(--jp-ui-font-size0);
  font-weight: 600;
  letter-spacing: 0.07em;
  text-transform: uppercase;
}

.tm-note {
  margin: 0;
  padding: 2px 12px;
}

.tm-name {
  font-family: var(--jp-code-font-family);
  font-weight: 600;
}

.tm-list {
  flex: 1;
  overflow-y: auto;
}

.tm-row {
  position: absolute;
  right: 0;
  left: 0;
  box-sizing: border-box;
  padding: 6px 12px;
  border-top: var(--jp-border-width) solid var(--jp-border-color3);
  cursor: pointer;
}

.tm-row > .tm-name,
.tm-make > .tm-name {
  overflow: hidden;
  text-overflow: ellipsis;
  white-space: nowrap;
}

/* The words that fit on one line. An ellipsis would cut the last of them. */
:is(.tm-row, .tm-make) > .tm-faint {
  max-height: 1.45em;
  overflow: hidden;
}

.tm-link {
  padding: 0;
  border: 0;
  background: none;
  color: var(--jp-content-link-color);
  font: inherit;
  cursor: pointer;
}

.tm-checks li > .tm-faint {
  white-space: pre-wrap;
}

.tm-home:focus-within .tm-row[aria-selected='true'] {
  background: var(--jp-layout-color2);
  box-shadow: inset 3px 0 var(--jp-brand-color1);
}

.tm-makes {
  flex: none;
  max-height: 40%;
  overflow-y: auto;
}

.tm-make,
.tm-version {
  display: grid;
  width: 100%;
  padding: 5px 12px;
  border: 0;
  background: none;
  color: inherit;
  font: inherit;
  text-align: left;
  cursor: pointer;
}

.tm-version[aria-current='true'] {
  box-shadow: inset 3px 0 var(--jp-brand-color1);
}

:is(.tm-row, .tm-make, .tm-version, .tm-fold > summary):hover {
  background: var(--jp-layout-color2);
}

.tm-make,
.tm-checks li {
  display: grid;
  grid-template-columns: 1.5em minmax(0, 1fr);
  align-items: center;
}

:is(.tm-make, .tm-checks li) > .tm-faint {
  grid-column: 2;
  font-size: calc(var(--jp-ui-font-size1) - 1px);
}

.tm-checks {
  display: grid;
  gap: 5px;
  margin: 0;
  padding: 0;
  overflow-wrap: anywhere;
}

.tm-welcome {
  padding-bottom: 12px;
  overflow-y: auto;
}

.tm-invitation {
  padding: 24px 20px 12px;
  text-align: center;
}

.tm-invitation h3 {
  margin: 2px 0;
  font-size: var(--jp-ui-font-size2);
}

.tm-invitation p {
  margin: 6px 0 12px;
  color: var(--jp-ui-font-color2);
}

.tm-page-header {
  display: flex;
  gap: 4px;
  align-items: center;
  padding: 4px 6px;
  border-bottom: var(--jp-border-width) solid var(--jp-border-color2);
}

.tm-page-header h3 {
  margin: 0;
  overflow: hidden;
  font-size: var(--jp-ui-font-size1);
  text-overflow: ellipsis;
}

.tm-page-body {
  flex: 1;
  padding: 10px 12px;
  overflow: hidden auto;
}

/* The return type moves to the next line whole. */
.tm-page-body > .tm-signature > span + span {
  display: inline-block;
  white-space: pre-wrap;
}

.tm-page-body > p {
  margin: 6px 0;
  overflow-wrap: anywhere;
}

.tm-actions {
  display: flex;
  gap: 8px;
  align-items: center;
}

.tm-page-body > .tm-actions {
  margin: 10px 0 12px;
}

.tm-toolbox button.jp-mod-styled.tm-action {
  height: 26px;
  padding: 0 12px;
  border: var(--jp-border-width) solid var(--jp-border-color1);
  border-radius: 3px;
  background: var(--jp-layout-color1);
  color: var(--jp-ui-font-color1);
  font-family: inherit;
  letter-spacing: 0;
  line-height: 24px;
  cursor: pointer;
}

.tm-toolbox button.jp-mod-styled.tm-action-accept {
  border-color: var(--jp-brand-color1);
  background: var(--jp-brand-color1);
  color: var(--jp-ui-inverse-font-color1);
  outline-offset: 1px;
}

.tm-toolbox button.jp-mod-styled.tm-action-warn:hover {
  border-color: var(--jp-error-color1);
  color: var(--jp-error-color1);
}

.tm-action[aria-disabled='true'] {
  opacity: 0.6;
}

.tm-fold {
  margin: 0 -12px;
  border-top: var(--jp-border-width) solid var(--jp-border-color2);
}

.tm-fold > summary {
  display: flex;
  gap: 6px;
  align-items: center;
  padding: 6px 12px 6px 4px;
  font-weight: 600;
  cursor: pointer;
}

.tm-fold > summary .tm-faint {
  margin-left: auto;
  font-weight: normal;
}

.tm-fold-body {
  padding: 2px 12px 10px;
}

.tm-facts {
  display: grid;
  grid-template-columns: max-content minmax(0, 1fr);
  gap: 3px 12px;
  margin: 0;
}

.tm-facts dt {
  color: var(--jp-ui-font-color2);
}

.tm-facts dd {
  margin: 0;
  overflow-wrap: anywhere;
}

.tm-form,
.tm-field {
  display: grid;
  grid-template-columns: minmax(0, 1fr);
  gap: 8px;
  overflow-wrap: anywhere;
}

.tm-form:empty {
  display: none;
}

.tm-form img {
  max-width: 100%;
}

.tm-field {
  gap: 3px;
}

.tm-field .tm-faint {
  font-size: calc(var(--jp-ui-font-size1) - 1px);
}

.tm-toolbox .tm-field :is(input, textarea, .jp-HTMLSelect.jp-DefaultStyle select) {
  box-sizing: border-box;
  width: 100%;
  height: 28px;
  padding: 4px 7px;
  border: var(--jp-border-width) solid var(--jp-border-color1);
  border-radius: 3px;
  outline: none;
  background: var(--jp-layout-color1);
  color: var(--jp-ui-font-color1);
  font: calc(var(--jp-code-font-size) - 1px) / 1.4 var(--jp-code-font-family);
}

.tm-toolbox .tm-field .jp-HTMLSelect.jp-DefaultStyle select {
  font-family: var(--jp-ui-font-family);
}

.tm-toolbox .tm-field textarea.jp-mod-styled:not([hidden]) {
  height: auto !important;
  resize: vertical;
}

.tm-toolbox .tm-field :is(input, textarea, .jp-HTMLSelect.jp-DefaultStyle select):focus {
  border-color: var(--jp-brand-color1);
  box-shadow: 0 0 0 1px var(--jp-brand-color1);
}

.tm-switch {
  display: flex;
  gap: 4px;
  align-items: center;
}

.tm-text,
.tm-problem {
  max-height: 28em;
  margin: 0;
  padding: 6px 8px;
  overflow: auto;
  border-radius: 3px;
  background: var(--jp-cell-editor-background);
  white-space: pre-wrap;
  overflow-wrap: anywhere;
}

.tm-toolbox .tm-text {
  font: calc(var(--jp-code-font-size) - 1px) / 1.4 var(--jp-code-font-family);
}

.tm-result {
  box-shadow: inset 3px 0 var(--jp-success-color1);
}

.tm-problem {
  flex: none;
  background: var(--jp-rendermime-error-background);
}

.tm-trajectory {
  display: grid;
  grid-template-columns: minmax(0, 1fr);
  gap: 2px;
}

.tm-toolbox .tm-notice {
  display: flex;
  flex: none;
  gap: 8px;
  align-items: center;
  justify-content: space-between;
  padding: 6px 8px;
  border-left: 3px solid var(--jp-warn-color1);
  background: var(--jp-layout-color2);
}

.tm-notice > button {
  flex: none;
}

.tm-deletions {
  margin: 8px 10px 0;
}

.tm-removed {
  display: grid;
  grid-template-columns: minmax(0, 1fr) auto;
  align-items: center;
  padding: 6px 0;
  overflow-wrap: anywhere;
}

.tm-removed > button {
  grid-area: 1 / 2 / span 2;
}
`,""]),t.d(o,{},{A:i})},345(e,o,t){var r=t(601),a=t.n(r),n=t(314),i=(t.n(n))()(a());i.push([e.id,`/* The Markdown of a make, in a notebook and in the panel. */

.tm-mark {
  display: inline-block;
  width: 1.15em;
  color: var(--jp-ui-font-color2);
  font-weight: 600;
  text-align: center;
}

.tm-ok {
  color: var(--jp-success-color1);
}

.tm-failed {
  color: var(--jp-error-color1);
}

.tm-repair,
.tm-unsure {
  color: var(--jp-warn-color0);
}

.tm-mark.tm-running {
  box-sizing: border-box;
  width: 0.85em;
  height: 0.85em;
  margin: 0 0.15em -0.08em;
  overflow: hidden;
  border: 2px solid var(--jp-brand-color1);
  border-right-color: transparent;
  border-radius: 50%;
  color: transparent;
  animation: tm-spin 1s steps(12) infinite;
}

@keyframes tm-spin {
  to {
    transform: rotate(1turn);
  }
}

@media (prefers-reduced-motion) {
  .tm-mark.tm-running {
    animation: none;
  }
}

.tm-faint,
.tm-detail,
.tm-phase {
  color: var(--jp-ui-font-color2);
}

.tm-detail {
  display: block;
  margin-left: 1.45em;
}

.tm-label {
  display: inline-block;
  min-width: 7em;
}

.tm-phase {
  display: block;
  padding-top: 6px;
  font-size: var(--jp-ui-font-size0);
  letter-spacing: 0.07em;
  text-transform: uppercase;
}

.tm-signature {
  font-family: var(--jp-code-font-family);
  font-weight: 600;
  overflow-wrap: anywhere;
}

:is([data-toolmaker], .tm-markdown) .jp-RenderedHTMLCommon.jp-RenderedMarkdown {
  padding: 0;
  font-size: var(--jp-ui-font-size1);
  line-height: 1.55;
  overflow-wrap: anywhere;
}

:is([data-toolmaker], .tm-markdown) .jp-RenderedHTMLCommon.jp-RenderedMarkdown > * {
  margin: 0;
}

:is([data-toolmaker], .tm-markdown) .jp-RenderedHTMLCommon.jp-RenderedMarkdown pre {
  margin: 4px 0;
  padding: 5px 8px;
  overflow: auto;
  border-radius: 3px;
  background: var(--jp-cell-editor-background);
  line-height: 1.35;
}

:is([data-toolmaker], .tm-markdown) .jp-RenderedHTMLCommon.jp-RenderedMarkdown details pre {
  max-height: 34em;
  margin-left: 1.45em;
}

:is([data-toolmaker], .tm-markdown) .jp-RenderedHTMLCommon.jp-RenderedMarkdown pre code {
  padding: 0;
  background: none;
  font-size: calc(var(--jp-code-font-size) - 1px);
  line-height: inherit;
}

:is([data-toolmaker], .tm-markdown) summary {
  display: block;
  cursor: pointer;
}

:is([data-toolmaker], .tm-markdown) summary::after,
.tm-fold > summary::before,
.tm-button[aria-expanded]::after {
  content: '';
  display: inline-block;
  margin: 0 2px 1px 8px;
  border: 3.5px solid transparent;
  border-right: 0;
  border-left: 5px solid var(--jp-ui-font-color2);
}

:is([data-toolmaker], .tm-markdown) details[open] > summary::after,
.tm-fold[open] > summary::before,
.tm-button[aria-expanded='true']::after {
  transform: rotate(90deg);
}

.tm-diff > span {
  display: block;
}

.tm-added {
  background: color-mix(in srgb, var(--jp-success-color1) 22%, transparent);
}

.tm-removed {
  background: color-mix(in srgb, var(--jp-error-color1) 20%, transparent);
}
`,""]),t.d(o,{},{A:i})},314(e){e.exports=function(e){var o=[];return o.toString=function(){return this.map(function(o){var t="",r=void 0!==o[5];return o[4]&&(t+="@supports (".concat(o[4],") {")),o[2]&&(t+="@media ".concat(o[2]," {")),r&&(t+="@layer".concat(o[5].length>0?" ".concat(o[5]):""," {")),t+=e(o),r&&(t+="}"),o[2]&&(t+="}"),o[4]&&(t+="}"),t}).join("")},o.i=function(e,t,r,a,n){"string"==typeof e&&(e=[[null,e,void 0]]);var i={};if(r)for(var d=0;d<this.length;d++){var p=this[d][0];null!=p&&(i[p]=!0)}for(var l=0;l<e.length;l++){var m=[].concat(e[l]);r&&i[m[0]]||(void 0!==n&&(void 0===m[5]||(m[1]="@layer".concat(m[5].length>0?" ".concat(m[5]):""," {").concat(m[1],"}")),m[5]=n),t&&(m[2]&&(m[1]="@media ".concat(m[2]," {").concat(m[1],"}")),m[2]=t),a&&(m[4]?(m[1]="@supports (".concat(m[4],") {").concat(m[1],"}"),m[4]=a):m[4]="".concat(a)),o.push(m))}},o}},601(e){e.exports=function(e){return e[1]}},72(e){var o=[];function t(e){for(var t=-1,r=0;r<o.length;r++)if(o[r].identifier===e){t=r;break}return t}function r(e,r){for(var a={},n=[],i=0;i<e.length;i++){var d=e[i],p=r.base?d[0]+r.base:d[0],l=a[p]||0,m="".concat(p," ").concat(l);a[p]=l+1;var s=t(m),c={css:d[1],media:d[2],sourceMap:d[3],supports:d[4],layer:d[5]};if(-1!==s)o[s].references++,o[s].updater(c);else{var f=function(e,o){var t=o.domAPI(o);return t.update(e),function(o){o?(o.css!==e.css||o.media!==e.media||o.sourceMap!==e.sourceMap||o.supports!==e.supports||o.layer!==e.layer)&&t.update(e=o):t.remove()}}(c,r);r.byIndex=i,o.splice(i,0,{identifier:m,updater:f,references:1})}n.push(m)}return n}e.exports=function(e,a){var n=r(e=e||[],a=a||{});return function(e){e=e||[];for(var i=0;i<n.length;i++){var d=t(n[i]);o[d].references--}for(var p=r(e,a),l=0;l<n.length;l++){var m=t(n[l]);0===o[m].references&&(o[m].updater(),o.splice(m,1))}n=p}}},659(e){var o={};e.exports=function(e,t){var r=function(e){if(void 0===o[e]){var t=document.querySelector(e);if(window.HTMLIFrameElement&&t instanceof window.HTMLIFrameElement)try{t=t.contentDocument.head}catch(e){t=null}o[e]=t}return o[e]}(e);if(!r)throw Error("Couldn't find a style target. This probably means that the value for the 'insert' parameter is invalid.");r.appendChild(t)}},540(e){e.exports=function(e){var o=document.createElement("style");return e.setAttributes(o,e.attributes),e.insert(o,e.options),o}},56(e,o,t){e.exports=function(e){var o=t.nc;o&&e.setAttribute("nonce",o)}},206(e){e.exports=function(e){if("u"<typeof document)return{update:function(){},remove:function(){}};var o=e.insertStyleElement(e);return{update:function(t){var r,a,n;r="",t.supports&&(r+="@supports (".concat(t.supports,") {")),t.media&&(r+="@media ".concat(t.media," {")),(a=void 0!==t.layer)&&(r+="@layer".concat(t.layer.length>0?" ".concat(t.layer):""," {")),r+=t.css,a&&(r+="}"),t.media&&(r+="}"),t.supports&&(r+="}"),(n=t.sourceMap)&&"u">typeof btoa&&(r+="\n/*# sourceMappingURL=data:application/json;base64,".concat(btoa(unescape(encodeURIComponent(JSON.stringify(n))))," */")),e.styleTagTransform(r,o,e.options)},remove:function(){var e;null===(e=o).parentNode||e.parentNode.removeChild(e)}}}},113(e){e.exports=function(e,o){if(o.styleSheet)o.styleSheet.cssText=e;else{for(;o.firstChild;)o.removeChild(o.firstChild);o.appendChild(document.createTextNode(e))}}},959(e,o,t){var r=t(72),a=t.n(r),n=t(206),i=t.n(n),d=t(659),p=t.n(d),l=t(56),m=t.n(l),s=t(540),c=t.n(s),f=t(113),u=t.n(f),g=t(646),x={};x.styleTagTransform=u(),x.setAttributes=m(),x.insert=p().bind(null,"head"),x.domAPI=i(),x.insertStyleElement=c(),a()(g.A,x),g.A&&g.A.locals&&g.A.locals}}]);