// A panel for each policy's first seed: a Gantt chart above curves, on one time axis or each on its own.
/* global study, colour, element, fill, plain, quantity, figure, note, drawStates, TENSOR_KINDS */
/* exported PANELS, drawTimelines */

const MOST_BARS = 6000;          // drawn in a panel at once
const NARROWEST_SEAMED = 0.005;  // share of the view; a wider bar is parted from its neighbour by a white line
const MOST_KERNEL_COLOURS = 11;
const CURVES = {
  ready_tasks: 'ready tasks',
  memory_mib: 'GPU memory<br>(MiB)',
  tensors_mib: 'fullest memory<br>(MiB)',
  evictions: 'evictions<br>so far',
  traffic_gb_per_s: 'link traffic<br>(GB/s)',
  power_w: 'power (W)',
};

const PANELS = [...document.querySelectorAll('script[data-configuration]')].map(script => {
  const profile = JSON.parse(script.textContent);
  for (const lane of profile.lanes) {
    let end = 0;
    lane.starts = lane.gaps.map((gap, bar) => (end += gap + lane.lengths[bar]) - lane.lengths[bar]);
  }
  return {...profile, configuration: Number(script.dataset.configuration)};
});

// The kernels that take the most time, over all the panels so that colours agree.
function leadingKernels() {
  const times = new Map();
  for (const panel of PANELS) {
    for (const lane of panel.lanes) {
      lane.kernels.forEach((kernel, bar) => {
        const name = panel.kernels[kernel];
        times.set(name, (times.get(name) || 0) + lane.lengths[bar] * panel.tick_s);
      });
    }
  }
  return [...times.keys()].sort((a, b) => times.get(b) - times.get(a)).slice(0, MOST_KERNEL_COLOURS);
}

// Lanes with few bars leave their share to the others.
function barsPerLane(counts) {
  let left = MOST_BARS;
  for (const [index, count] of counts.sort((a, b) => a - b).entries()) {
    const share = Math.ceil(left / (counts.length - index));
    if (count > share) return share;
    left -= count;
  }
  return MOST_BARS;
}

// A lane's bars between two ticks. If they are too many, those that start in one cell share a bar, which is as long as
// they are together and has the colour of the longest.
function visibleBars(lane, inView, from, to, most) {
  const bars = [];
  for (const bar of inView) {
    const cell = inView.length > most ? Math.floor((lane.starts[bar] - from) / (to - from) * most) : bar;
    if (bars.length === 0 || bars[bars.length - 1].cell !== cell)
      bars.push({cell, start: lane.starts[bar], length: 0, count: 0, longest: bar});
    const last = bars[bars.length - 1];
    last.length += lane.lengths[bar];
    last.count += 1;
    if (lane.lengths[bar] > lane.lengths[last.longest]) last.longest = bar;
  }
  return bars;
}

// Thick line segments, a path for each kernel: a browser draws those far faster than as many rectangles.
function ganttTraces(panel, kernels, range, barWidth) {
  const traces = [...kernels, 'other kernels'].map(
      (name, index) => ({
        name: plain(name),
        x: [],
        y: [],
        text: [],
        mode: 'lines',
        hoverinfo: 'text',
        line: {width: barWidth, color: index < kernels.length ? colour(index) : '#9aa3af', simplify: false},
      }));
  const seams = {
    x: [],
    y: [],
    text: [],
    mode: 'markers',
    hoverinfo: 'skip',
    showlegend: false,
    marker: {symbol: 'line-ns', size: barWidth / 1.4, line: {color: '#fff', width: 1}},
  };
  const traceOf = panel.kernels.map(name => traces[kernels.includes(name) ? kernels.indexOf(name) : kernels.length]);
  const [from, to] = range.map(time => time / panel.tick_s);
  const inView = panel.lanes.map(
      ({starts, lengths}) => [...starts.keys()].filter(bar => starts[bar] <= to && starts[bar] + lengths[bar] >= from));
  const most = barsPerLane(inView.map(bars => bars.length));
  panel.lanes.forEach((lane, worker) => {
    for (const bar of visibleBars(lane, inView[worker], from, to, most)) {
      const kernel = lane.kernels[bar.longest];
      const isOne = bar.count === 1 && !panel.shares_bars;
      const name = (isOne && lane.names[bar.longest]) || (isOne ? '' : 'tasks, such as ') + panel.kernels[kernel];
      const text = `${plain(name)}: ${quantity(bar.length * panel.tick_s, 's')}`;
      traceOf[kernel].x.push(bar.start * panel.tick_s, (bar.start + bar.length) * panel.tick_s, null);
      traceOf[kernel].y.push(worker, worker, null);
      traceOf[kernel].text.push(text, text, '');
      if (bar.length * panel.tick_s < NARROWEST_SEAMED * (range[1] - range[0])) continue;
      seams.x.push(bar.start * panel.tick_s);
      seams.y.push(worker);
    }
  });
  return [...traces, seams];
}

function pathTrace(panel) {
  return {
    name: 'critical path',
    mode: 'lines',
    hoverinfo: 'skip',
    line: {color: '#1c2430', width: 1},
    visible: panel.critical_path.length > 100 ? 'legendonly' : true,
    x: panel.critical_path.flatMap(([, start, end]) => [start * panel.tick_s, end * panel.tick_s]),
    y: panel.critical_path.flatMap(([worker]) => [worker, worker]),
  };
}

// Every panel has the same rows and scales, so that they can be compared by eye. The kinds of tensor are stacked.
function curveRows() {
  const stacked = curves => curves.slice(0, 1).flatMap(
      ({values}) => values.map((_, at) => curves.reduce((sum, curve) => sum + curve.values[at], 0)));
  const heights = (panel, field) =>
      field === 'tensors_mib' ? stacked(panel[field]) : panel[field].map(curve => Math.max(...curve.values));
  const isShown = field =>
      PANELS.some(panel => panel[field].length > (field === 'memory_mib' && panel.tensors_mib.length > 0 ? 1 : 0));
  return Object.keys(CURVES).filter(isShown).map(field => {
    const names = [...new Set(PANELS.flatMap(panel => panel[field].map(curve => curve.name)))];
    const looks = field === 'tensors_mib' ? Object.entries(TENSOR_KINDS).filter(([kind]) => names.includes(kind)) :
                                            names.map((name, index) => [name, {name, color: colour(index)}]);
    return {field, top: Math.max(...PANELS.flatMap(panel => heights(panel, field))) || 1, looks};
  });
}

function drawPanel(parent, panel, kernels, rows, range) {
  const [rowPx, gapPx] = [62, 20];
  const ganttPx = Math.min(480, Math.max(60, 20 * panel.lanes.length));
  const totalPx = ganttPx + rows.length * (rowPx + gapPx);
  const labelled =
      panel.workers.map((_, worker) => worker).filter(worker => worker % Math.ceil(panel.lanes.length / 40) === 0);
  const layout = {
    height: totalPx + 105,
    margin: {l: 95, r: 15, t: 60, b: 45},
    annotations: [],
    xaxis: {title: 'time (s)', range: [...range], anchor: `y${rows.length + 1}`, zeroline: false},
    yaxis: {
      domain: [1 - ganttPx / totalPx, 1],
      range: [panel.lanes.length - 0.5, -0.5],
      fixedrange: true,
      showgrid: false,
      zeroline: false,
      tickvals: labelled,
      ticktext: labelled.map(worker => plain(panel.workers[worker].name)),
      tickfont: {size: 10},
    },
  };
  const curves = rows.flatMap(({field, top, looks}, row) => {
    const bottom = (rows.length - 1 - row) * (rowPx + gapPx) / totalPx;
    const domain = [bottom, bottom + rowPx / totalPx];
    layout[`yaxis${row + 2}`] = {
      domain,
      range: [0, 1.05 * top],
      fixedrange: true,
      nticks: 4,
      title: {text: CURVES[field], standoff: 8, font: {size: 11}}
    };
    if (!['ready_tasks', 'power_w'].includes(field)) {
      const key = looks.map(([, {name, color}]) => `<span style="color:${color}">${plain(name)}</span>`).join('   ');
      layout.annotations.push({
        text: key,
        xref: 'paper',
        yref: 'paper',
        x: 1,
        y: domain[1],
        yanchor: 'bottom',
        showarrow: false,
        borderpad: 0
      });
    }
    return looks.flatMap(
        ([key, {name, color}]) => panel[field]
                                      .filter(curve => curve.name === key)
                                      .map(({values}) => ({
                                             name: plain(name),
                                             y: values,
                                             dx: panel.makespan_s / values.length,
                                             x0: panel.makespan_s / values.length / 2,
                                             yaxis: `y${row + 2}`,
                                             mode: 'lines',
                                             showlegend: false,
                                             line: {width: 1, color},
                                             ...(field === 'tensors_mib' &&
                                                 {stackgroup: 'tensors', fillcolor: color, line: {width: 0, color}}),
                                           })));
  });
  const policy = study.configurations[panel.configuration].policy;
  parent.append(element('h3', {}, `${policy}: ${quantity(panel.makespan_s, 's')}`));
  const gantt = view => ganttTraces(panel, kernels, view, 0.8 * Math.min(20, ganttPx / panel.lanes.length));
  const plot = figure(parent, `timeline ${policy}`, [...gantt(range), pathTrace(panel), ...curves], layout);

  const details = element('details', {}, element('summary', {className: 'note'}, 'Each worker\'s time'));
  details.addEventListener(
      'toggle', () => drawStates(details, `workers ${policy}`, panel.workers.map(worker => worker.name), panel.workers),
      {once: true});
  parent.append(details);

  // An update, unlike a relayout, is not reported back as a zoom.
  const show = view => {
    const traces = gantt(view);
    const column = name => traces.map(trace => trace[name]);
    const axis = {'xaxis.range': [...view], 'xaxis.autorange': false};
    return Plotly.update(
        plot, {x: column('x'), y: column('y'), text: column('text')}, axis, traces.map((_, index) => index));
  };
  return {plot, show, whole: [0, panel.makespan_s || 1]};
}

function drawTimelines() {
  document.getElementById('timelines-section').hidden = PANELS.length === 0;
  if (PANELS.length === 0) return;
  const setting = study.settings.find(one => one.members.includes(PANELS[0].configuration));
  const where = study.settings.length > 1 ?
      ` at ${setting.label}, whatever is chosen above; dagcast compare --report draws any other setting` :
      '';
  const some = PANELS.length < setting.members.length ?
      ` ${PANELS.length} of the ${setting.members.length} policies are shown.` :
      '';
  const ownAxes = element('input', {type: 'checkbox', id: 'own-axes'});
  const parent = fill(
      'timelines', note(`Seed ${study.seed}${where}.${some} Drag to zoom, and double-click to go back.`),
      element('label', {hidden: PANELS.length === 1}, ownAxes, ' Let each run fill its own time axis'));
  const whole = [0, Math.max(...PANELS.map(panel => panel.makespan_s)) || 1];
  const [kernels, rows] = [leadingKernels(), curveRows()];
  const views = PANELS.map(panel => drawPanel(parent, panel, kernels, rows, whole));
  const wholeOf = view => ownAxes.checked ? view.whole : whole;
  ownAxes.onchange = () => views.forEach(view => view.show(wholeOf(view)));
  // The panel in hand goes first, and the browser paints between panels.
  for (const own of views) {
    const {plot} = own;
    plot.on('plotly_relayout', change => {
      if (!Object.keys(change).some(key => key.startsWith('xaxis'))) return;
      const range = change['xaxis.autorange'] ? wholeOf(own) : [...plot.layout.xaxis.range];
      own.show(range);
      views.filter(view => view !== own && !ownAxes.checked).forEach(view => setTimeout(view.show, 50, range));
    });
  }
}
