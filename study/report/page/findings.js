// Why the chosen setting came out as it did, and how far to trust it.
/* global element, fill, table, percent, note, drawStack, finishedOf */
/* exported drawFindings */

const GAP_COLOURS = {
  executing: '#009e73',
  transfers: '#e69f00',
  memory: '#d55e00',
  data: '#ddcc77',
  placement: '#56b4e9',
  starvation: '#c9ced6',
  bubble: '#9aa3af',
  overhead: '#332288',
  host: '#882255',
};

function drawExplanation({explanation}) {
  const parent = fill('explanation');
  if (!explanation) return;
  parent.append(...explanation.gaps.map(gap => element('p', {}, gap.text)));
  parent.append(
      explanation.gains_text ?
          element('p', {}, explanation.gains_text) :
          note('On the simgrid engine, dagcast compare also says what the winner would gain here.'));
  const gaps = explanation.gaps.filter(gap => gap.parts.length > 0);
  if (gaps.length === 0) return;
  const parts =
      Object.entries(GAP_COLOURS)
          .map(([name,
                 color]) => [name, [color, gap => (gap.parts.find(part => part.name === name) || {time_s: 0}).time_s]]);
  drawStack(
      parent, 'parts of the gap', gaps.map(gap => gap.loser), gaps, Object.fromEntries(parts),
      {title: 'time lost to the winner (s); the parts add up to the gap'});
}

function drawRobustness({robustness}) {
  document.getElementById('robust-section').hidden = !robustness;
  if (!robustness) return;
  const rows = robustness.trials.map(
      trial =>
          [trial.change, trial.outcome, trial.leaders.join(', '),
           trial.margin === null ? '' : percent(trial.margin, true)]);
  fill(
      'robust', element('p', {}, robustness.text),
      ...rows.length > 0 ? [table(['trial', 'verdict', 'fastest', 'margin'], rows)] : []);
}

function drawFindings(setting) {
  drawExplanation(setting);
  drawRobustness(setting);
  fill(
      'errors',
      table(['policy', 'expected error'], finishedOf(setting).map(entry => [entry.policy, entry.expected_error.text])));
}
