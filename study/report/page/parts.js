// What every section uses: text, tables and figures. Users' text goes into the page only as text nodes, and into
// Plotly only through plain().
'use strict';
/* exported study, metricsOf, colour, element, fill, table, plain, quantity, percent, figure, note, levelOf */

const study = JSON.parse(document.getElementById('study-data').textContent);

// The two figures that lead. `difference` names the paired differences, and `bound` gives a row's lower bound.
function metricsOf(entries) {
  const finished = entries.filter(entry => entry.makespan_s);
  const all = field => finished.length > 0 && finished.every(entry => entry[field]);
  const time =
      {field: 'makespan_s', name: 'makespan', unit: 's', difference: 'makespan_s', bound: entry => entry.lower_bound_s};
  const energy = {field: 'energy_j', name: 'energy', unit: 'J', difference: 'energy_j'};
  if (all('latency_s')) return [{field: 'latency_s', name: 'latency', unit: 's', difference: 'latency_s'}, energy];
  if (!all('training')) return [time, energy];
  return [
    {...time, field: 'step_s', name: 'step time', bound: entry => entry.lower_bound_s / entry.training.steps},
    {...energy, field: 'step_energy_j', name: 'energy per step'},
  ];
}

// Okabe and Ito's colours, which the colour-blind can tell apart, and then some of Paul Tol's.
const COLOURS = [
  '#0072b2', '#e69f00', '#009e73', '#cc79a7', '#56b4e9', '#d55e00', '#332288', '#999933', '#882255', '#44aa99',
  '#ddcc77', '#117733'
];

function colour(index) {
  return COLOURS[index % COLOURS.length];
}

// From the bottom of a stack up.
/* exported TENSOR_KINDS */
const TENSOR_KINDS =
    Object.fromEntries(['weights', 'gradients', 'optimizer_state', 'activations', 'samples', 'other'].map(
        (kind, index) => [kind, {name: kind.replace('optimizer_', 'optimiser '), color: colour(index)}]));

function levelOf(configuration, factor) {
  return Math.floor(configuration / factor.stride) % factor.levels.length;
}

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function note(text) {
  return element('p', {className: 'note'}, text);
}

function fill(id, ...children) {
  const node = document.getElementById(id);
  node.querySelectorAll('.js-plotly-plot').forEach(plot => Plotly.purge(plot));
  node.replaceChildren(...children);
  return node;
}

function table(columns, rows) {
  const row = (tag, cells) => element('tr', {}, ...cells.map(cell => element(tag, {}, cell)));
  const body = element('table', {}, row('th', columns));
  rows.forEach(cells => body.append(row('td', cells)));
  return element('div', {className: 'scroll'}, body);
}

// Plotly reads some HTML in its labels.
function plain(text) {
  return text.replace(/&/g, '&amp;').replace(/</g, '&lt;').replace(/>/g, '&gt;');
}

function quantity(value, unit) {
  if (value === null) return 'unknown';
  const prefixes = ['n', 'µ', 'm', '', 'k', 'M', 'G', 'T'];
  const power = value === 0 ? 0 : Math.floor(Math.log10(Math.abs(value)) / 3);
  const step = Math.max(-3, Math.min(unit === 's' ? 0 : 4, power));
  return `${Number((value / 1000 ** step).toPrecision(4))} ${prefixes[step + 3]}${unit}`;
}

function percent(share, signed) {
  return Number.isFinite(share) ? `${signed && share > 0 ? '+' : ''}${(100 * share).toFixed(1)}%` : '';
}

// Draws into `parent`, which must be in the page. Returns the plot's element.
function figure(parent, name, traces, layout) {
  const plot = element('div', {});
  const image = {format: 'svg', filename: name.replace(/[^\w.=-]+/g, '_')};
  const save = () => Plotly.downloadImage(plot, {...image, width: plot.clientWidth, height: plot.clientHeight});
  parent.append(element('figure', {}, plot, element('button', {onclick: save}, 'Save as SVG')));
  const common = {
    height: 320,
    margin: {l: 70, r: 15, t: 45, b: 45},
    font: {family: 'system-ui, sans-serif', size: 12},
    legend: {orientation: 'h', y: 1, yanchor: 'bottom', traceorder: 'normal'},
    hovermode: 'closest',
    hoverlabel: {namelength: -1},
  };
  const settings = {
    responsive: true,
    displaylogo: false,
    toImageButtonOptions: image,
    modeBarButtonsToRemove: ['select2d', 'lasso2d', 'autoScale2d'],
  };
  Plotly.newPlot(plot, traces, {...common, ...layout}, settings);
  return plot;
}

// A parent for figures that stand side by side. Their cells come first, so that each figure knows its width.
/* exported cells */
function cells(parent, count) {
  const row = element('div', {className: 'row'}, ...Array.from({length: count}, () => element('div', {})));
  parent.append(row);
  return [...row.children];
}
