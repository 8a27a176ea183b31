// The sections that show means over the seeds, for the chosen setting.
/* global study, metricsOf, colour, element, fill, table, plain, quantity, percent, figure, note, levelOf, cells */
/* global TENSOR_KINDS */
/* exported drawOutcome, drawSweeps, drawPareto, drawCauses, drawCosts, drawStates, drawStack, finishedOf */

const POLICIES = study.settings[0].members.length;
const BOUND_LINE = {
  color: '#596473',
  dash: 'dash',
  width: 1.5
};

const OVERHEAD_COLOURS = {
  allocation: '#882255',
  pinning: '#cc6677',
  launch: '#332288',
  transfer: '#88ccee',
  scheduling: '#aa4499'
};

function entriesOf(members) {
  return members.map(index => ({...study.configurations[index], index}));
}

function finishedOf(setting) {
  return entriesOf(setting.members).filter(entry => entry.makespan_s);
}

function knownMetrics(entries) {
  return metricsOf(entries).filter(metric => entries.some(entry => entry[metric.field]));
}

// Bounds differ between policies where the schedule decides which tasks run.
function leastBound(entries, metric) {
  const bounds = entries.filter(entry => entry.makespan_s).map(metric.bound);
  return bounds.length > 0 ? Math.min(...bounds) : null;
}

function meansOf(entries, field) {
  return entries.map(entry => entry[field] && entry[field].mean);
}

function intervalsOf(entries, field) {
  const margins =
      entries.map(entry => entry[field] && entry[field].high !== null ? entry[field].high - entry[field].mean : 0);
  return {type: 'data', array: margins, visible: study.runs > 1, thickness: 1.2, color: '#1c2430'};
}

// By position, since two policies may have the same name.
function labelledAxis(labels) {
  return {
    tickvals: labels.map((_, index) => index),
    ticktext: labels.map(plain),
    automargin: true,
    zeroline: false,
    showgrid: false
  };
}

function withInterval(series, unit) {
  if (!series) return 'unknown';
  return quantity(series.mean, unit) +
      (series.high === null ? '' : ` ± ${percent((series.high - series.mean) / (series.mean || 1))}`);
}

function figuresTable(entries) {
  const [time, energy] = metricsOf(entries);
  const options = entry =>
      Object.entries(entry.scheduler_options).filter(([name]) => !entry.policy.includes(`${name}=`));
  const columns = {
    'policy': entry => [entry.policy, ...options(entry).map(([name, value]) => `${name}=${value}`)].join(', '),
    'eviction': entry => entry.eviction,
    'rank by time': entry => `${entry[time.field].rank}`,
    [time.name]: entry => withInterval(entry[time.field], 's'),
    ...(time.bound ? {
      'times the bound': entry =>
          entry.lower_bound_s > 0 ? (entry.makespan_s.mean / entry.lower_bound_s).toFixed(2) : ''
    } :
                     {'latency at 99%': entry => withInterval(entry.p99_latency_s, 's')}),
    ...(time.field === 'step_s' && {
      'samples a second': entry => (entry.training.samples_per_s || 0).toFixed(1),
      'MFU': entry => entry.training.mfu === null ? 'unknown' : percent(entry.training.mfu),
      'peak memory': entry => quantity(Object.values(entry.training.memory).reduce((sum, bytes) => sum + bytes), 'B'),
    }),
    'rank by energy': entry => entry.energy_j ? `${entry.energy_j.rank}` : '',
    [energy.name]: entry => withInterval(entry[energy.field], 'J'),
    'energy × time': entry => quantity(entry.energy_delay_js, 'J·s'),
    'data moved': entry => quantity(entry.transferred_bytes, 'B'),
  };
  if (study.price_per_kwh !== null) {
    columns[`cost at ${study.price_per_kwh} a kWh`] = entry =>
        entry.energy_cost === null ? 'unknown' : entry.energy_cost.toPrecision(3);
  }
  return table(Object.keys(columns), entries.map(entry => Object.values(columns).map(cell => cell(entry))));
}

function differencesTable(parent, setting) {
  if (!study.differences) {
    parent.append(note('The paired differences are too many for this page; a study has them in differences.csv.'));
    return;
  }
  const describe = difference => {
    if (!difference) return '';
    const share = value => percent(value / difference.reference_mean, true);
    const interval = difference.low === null ? '' : ` (${share(difference.low)} to ${share(difference.high)})`;
    return share(difference.mean) + interval + (difference.is_clear ? '' : ', no clear difference');
  };
  const rows = new Map();
  const own = study.differences.filter(difference => setting.members.includes(difference.configuration));
  for (const difference of own.sort((a, b) => (b.changed === 'policy') - (a.changed === 'policy'))) {
    const key = `${difference.configuration} ${difference.reference}`;
    rows.set(key, {...rows.get(key), [difference.metric]: difference});
  }
  if (rows.size === 0) return;
  const metrics = metricsOf(entriesOf(setting.members));
  const name = ({changed, from, to, configuration}) => changed === 'policy' ?
      `${to} against ${from}` :
      `${study.configurations[configuration].policy}: ${changed} from ${from} to ${to}`;
  parent.append(
      table(
          ['paired difference', ...metrics.map(metric => metric.name)],
          [...rows.values()].map(
              row => [name(row.makespan_s), ...metrics.map(metric => describe(row[metric.difference]))])),
      note(`These intervals are widened for all the ${study.comparisons} comparisons that are made together.`));
}

function drawOutcome(setting) {
  const entries = finishedOf(setting);
  const parent = fill('outcome');
  const metrics = knownMetrics(entries);
  cells(parent, metrics.length).forEach((cell, position) => {
    const {field, name, unit} = metrics[position];
    const traces = [{
      type: 'bar',
      orientation: 'h',
      showlegend: false,
      x: meansOf(entries, field),
      error_x: intervalsOf(entries, field),
      marker: {color: entries.map(entry => colour(entry.index % POLICIES))},
      hoverinfo: 'x',
    }];
    const bound = metrics[position].bound && leastBound(entries, metrics[position]);
    if (metrics[position].bound)
      traces.push(
          {name: 'lower bound', mode: 'lines', x: [bound, bound], y: [-0.5, entries.length - 0.5], line: BOUND_LINE});
    figure(cell, name, traces, {
      height: 110 + 34 * entries.length,
      xaxis: {title: `${name} (${unit})`, rangemode: 'tozero'},
      yaxis: {...labelledAxis(entries.map(entry => entry.policy)), range: [entries.length - 0.5, -0.5]},
    });
  });
  if (entries.length > 0) parent.append(figuresTable(entries));
  for (const entry of entriesOf(setting.members).filter(one => one.unfinished_runs > 0)) {
    parent.append(element(
        'p', {}, `${entry.policy}: ${entry.unfinished_runs} of ${study.runs} runs did not finish: ${entry.cause}`));
  }
  differencesTable(parent, setting);
}

function sweepAxis(factor) {
  const values = factor.levels.map(level => level.value);
  const isNumeric = values.every(value => value !== null);
  const places = isNumeric ? values : values.map((_, index) => index);
  const isWide = isNumeric && Math.min(...values) > 0 && Math.max(...values) >= 8 * Math.min(...values);
  const axis = {
    ...labelledAxis(factor.levels.map(level => level.text)),
    tickvals: places,
    type: isWide ? 'log' : 'linear',
    title: plain(factor.name) + (isWide ? ' (log scale)' : ''),
  };
  const order = places.map((_, level) => level).sort((a, b) => places[a] - places[b]);
  return {axis, order, x: order.map(level => places[level]), mode: isNumeric ? 'lines+markers' : 'markers'};
}

function drawSweep(parent, setting, factor) {
  const {axis, order, x, mode} = sweepAxis(factor);
  const lines = setting.members.map(
      member => entriesOf(order.map(level => member + (level - levelOf(member, factor)) * factor.stride)));
  const metrics = knownMetrics(lines.flat());
  cells(parent, metrics.length).forEach((cell, position) => {
    const {field, name, unit} = metrics[position];
    const traces = lines.map((entries, policy) => ({
                               name: plain(entries[0].policy),
                               mode,
                               x,
                               y: meansOf(entries, field),
                               error_y: {...intervalsOf(entries, field), color: colour(policy)},
                               marker: {color: colour(policy), size: 7},
                             }));
    if (metrics[position].bound) {
      traces.push({
        name: 'lower bound',
        mode,
        x,
        y: order.map((_, at) => leastBound(lines.map(entries => entries[at]), metrics[position])),
        line: BOUND_LINE,
        marker: {symbol: 'line-ew-open', size: 12, color: BOUND_LINE.color},
      });
    }
    figure(
        cell, `${name} by ${factor.name}`, traces,
        {xaxis: {...axis}, yaxis: {title: `${name} (${unit})`, rangemode: 'tozero'}});
  });
}

function drawSweeps(setting, factors) {
  const parent = fill('sweeps');
  factors.forEach(factor => drawSweep(parent, setting, factor));
}

function drawPareto(setting) {
  const workload = study.workloads.find(contest => contest.members.includes(setting.members[0]));
  const entries = entriesOf(workload.members).filter(entry => entry.energy_j);
  document.getElementById('pareto-section').hidden = entries.length < 2;
  const parent = fill('pareto');
  if (entries.length < 2) return;
  const [time, energy] = metricsOf(entries);
  const points = list =>
      ({x: meansOf(list, time.field), y: meansOf(list, energy.field), text: list.map(entry => plain(entry.label))});
  const front = entries.filter(entry => entry.on_pareto_front).sort((a, b) => a[time.field].mean - b[time.field].mean);
  const traces = entriesOf(setting.members).map(({policy}, position) => {
    const own = entries.filter(entry => entry.index % POLICIES === position);
    return {...points(own), name: plain(policy), mode: 'markers', marker: {color: colour(position), size: 8}};
  });
  traces.push({
    ...points(front),
    name: 'Pareto front',
    mode: 'lines+markers',
    line: {...BOUND_LINE, shape: 'hv'},
    marker: {symbol: 'circle-open', size: 16, color: '#1c2430'},
  });
  const [left, right] = cells(parent, 2);
  figure(left, 'Pareto front', traces, {xaxis: {title: `${time.name} (s)`}, yaxis: {title: `${energy.name} (J)`}});
  right.append(
      ...workload.verdicts.map((verdict, metric) => note(`By ${[time, energy][metric].name}: ${verdict.text}`)),
      table(
          ['on the front', time.name, energy.name],
          front.map(
              entry => [entry.label, withInterval(entry[time.field], 's'), withInterval(entry[energy.field], 'J')])));
}

// `parts` maps a name to its colour and to what it is in a row.
function drawStack(parent, name, labels, rows, parts, xaxis) {
  const traces = Object.entries(parts)
                     .map(([part, [color, value]]) => ({
                            type: 'bar',
                            orientation: 'h',
                            name: part,
                            x: rows.map(value),
                            marker: {color},
                            hoverinfo: 'x+name'
                          }))
                     .filter(trace => trace.x.some(value => value));
  figure(parent, name, traces, {
    barmode: 'relative',
    showlegend: true,
    height: 125 + Math.min(600, (rows.length > 12 ? 13 : 28) * rows.length),
    xaxis,
    yaxis: {...labelledAxis(labels), range: [rows.length - 0.5, -0.5]},
  });
}

function drawStates(parent, name, labels, workers) {
  const share = time => worker =>
      time(worker) / (worker.executing_s + worker.waiting_for_data_s + worker.starved_s + worker.overhead_s);
  drawStack(
      parent, name, labels, workers, {
        'executing': ['#009e73', share(worker => worker.executing_s)],
        'waiting for transfers': ['#e69f00', share(worker => worker.waiting_for_transfers_s)],
        'waiting for memory': ['#d55e00', share(worker => worker.waiting_for_memory_s)],
        'waiting for either':
            ['#ddcc77', share(worker => worker.waiting_for_memory_s === null ? worker.waiting_for_data_s : 0)],
        'starved': ['#c9ced6', share(worker => worker.starved_s)],
        'overhead': ['#332288', share(worker => worker.overheads ? 0 : worker.overhead_s)],
        ...Object.fromEntries(
            Object.entries(OVERHEAD_COLOURS)
                .map(
                    ([cause, color]) =>
                        [`overhead: ${cause}`,
                         [color, share(worker => worker.overheads ? worker.overheads[`${cause}_s`] : 0)]])),
      },
      {title: 'share of the workers\' time', tickformat: '.0%', hoverformat: '.1%', range: [0, 1]});
}

const STEP_PARTS = {
  'compute': ['#009e73', parts => parts.compute_s],
  'exposed communication': ['#e69f00', parts => parts.communication_s],
  'pipeline bubble': ['#c9ced6', parts => parts.bubble_s],
  'host': ['#332288', parts => parts.host_s],
};
const MOST_RANKS_DRAWN = 64;

function drawRanks(parent, entries) {
  const rows = entries.flatMap(
      ({policy, training}) => (training ? training.ranks.slice(0, MOST_RANKS_DRAWN) : [])
                                  .map(rank => ({...rank, label: `${policy}: rank ${rank.rank}`})));
  if (rows.length === 0) return;
  const [left, right] = cells(parent, 2);
  const labels = rows.map(row => row.label);
  drawStack(left, 'parts of a step', labels, rows.map(row => row.parts), STEP_PARTS, {title: 'one step (s)'});
  const kinds = Object.entries(TENSOR_KINDS).map(([
                                                   kind, {name, color}
                                                 ]) => [name, [color, memory => memory[`${kind}_bytes`] / 2 ** 30]]);
  drawStack(
      right, 'memory by rank', labels, rows.map(row => row.memory), Object.fromEntries(kinds),
      {title: 'at the rank\'s peak (GiB)'});
  parent.append(note(
      'A rank that is not listed does what the one listed before it does. Exposed communication is what no kernel ' +
      `hides. At most ${MOST_RANKS_DRAWN} ranks of each contender are drawn.`));
}

function drawCauses(setting) {
  const entries = finishedOf(setting);
  const parent = fill('causes');
  if (entries.length === 0) return;
  drawRanks(parent, entries);
  const [left, right] = cells(parent, 2);
  const labels = entries.flatMap(entry => entry.groups.map(group => `${entry.policy}: ${group.name}`));
  drawStates(left, 'worker states', labels, entries.flatMap(entry => entry.groups));
  drawStack(
      right, 'critical path', entries.map(entry => entry.policy), entries.map(entry => entry.critical_path), {
        'executing': ['#009e73', path => path.executing_s],
        'queued behind other tasks': ['#56b4e9', path => path.queued_s],
        'stalled': ['#e69f00', path => path.stalled_s],
      },
      {title: 'along the realised critical path (s)'});
  parent.append(note(
      'A starved worker has no task. The critical path is the chain of dependencies that ended last; it is ' +
      'stalled while transfers, memory or overheads hold its next task back.'));
}

function drawCosts(setting) {
  const entries = finishedOf(setting);
  const parent = fill('costs');
  if (entries.length === 0) return;
  drawStack(
      parent, 'kernel costs', entries.map(entry => entry.policy), entries.map(entry => entry.cost_share), {
        'measured': ['#009e73', share => share.measured],
        'interpolated': ['#56b4e9', share => share.interpolated],
        'extrapolated': ['#e69f00', share => share.extrapolated],
        'estimated from a data sheet': ['#d55e00', share => share.estimated],
        'given by the workload': ['#c9ced6', share => share.given],
      },
      {
        title: 'share of the executing time, by the source of its cost',
        tickformat: '.0%',
        hoverformat: '.1%',
        range: [0, 1]
      });
}
