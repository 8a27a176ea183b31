// The verdict, the choice of a setting, and the order of drawing.
/* global study, element, fill, table, percent, note, levelOf, PANELS */
/* global drawOutcome, drawSweeps, drawPareto, drawCauses, drawCosts, drawFindings, drawTimelines */

const MOST_SETTINGS_LISTED = 500;
const SETTING_FACTORS = study.factors.slice(0, -2).filter(factor => factor.levels.length > 1);

function writeMethod() {
  const fixed = study.factors.filter(factor => factor.levels.length === 1 && factor.levels[0].text)
                    .map(factor => `${factor.name} ${factor.levels[0].text}`);
  const runtimes = new Set(study.configurations.map(entry => entry.runtime).filter(Boolean));
  if (runtimes.size === 1 && !study.factors.some(factor => factor.name === 'runtime'))
    fixed.push(`runtime ${[...runtimes]}`);
  const seeds = study.runs > 1 ? `Means with 95% intervals over ${study.runs} paired seeds from ${study.seed}` :
                                 `One run, with seed ${study.seed}`;
  document.title = study.title;
  fill('title', study.title);
  fill(
      'method',
      `${[...fixed, ...study.overrides].join('; ')}. ${seeds}; noise ${study.noise}; dagcast ${study.version}.`);
}

function caveats() {
  const finished = study.configurations.filter(entry => entry.makespan_s);
  const lines = [];
  for (const [source, text] of [
           ['estimated', 'estimated from data sheets'], ['extrapolated', 'extrapolated beyond what was measured']]) {
    const shares = finished.map(entry => entry.cost_share[source]).sort((a, b) => a - b);
    const span = [...new Set([shares[0], shares[shares.length - 1]].map(share => percent(share)))].join(' to ');
    if (shares[shares.length - 1] >= 0.0005) lines.push(`${span} of the executing time rests on kernel costs ${text}.`);
  }
  if (finished.some(entry => entry.power_is_estimate)) lines.push('The energy comes from estimated power.');
  if (study.runs > 1) lines.push('The intervals cover the noise of task durations, not the error of the model.');
  const unfinished = study.configurations.reduce((sum, entry) => sum + entry.unfinished_runs, 0);
  const failures =
      unfinished > 0 ? [`${unfinished} runs did not finish, and their configurations have no figures.`] : [];
  return [...failures, lines.join(' '), ...study.warnings].filter(Boolean).map(line => element('p', {}, line));
}

function show(setting) {
  const choose = factor => {
    const level = levelOf(setting.members[0], factor);
    const options = factor.levels.map(({text}, index) => element('option', {selected: index === level}, text));
    const onchange = ({target}) => show(study.settings.find(
        one => one.members[0] === setting.members[0] + (target.selectedIndex - level) * factor.stride));
    return element('label', {}, `${factor.name} `, element('select', {onchange}, ...options));
  };
  fill('choice', ...SETTING_FACTORS.map(choose));
  drawOutcome(setting);
  drawSweeps(setting, SETTING_FACTORS);
  drawPareto(setting);
  drawCauses(setting);
  drawCosts(setting);
  drawFindings(setting);
}

function listSettings() {
  if (study.settings.length === 1 || study.settings[0].members.length === 1) return;
  const link = setting => element('a', {href: '#choice', onclick: () => show(setting)}, setting.label);
  const rows = study.settings.slice(0, MOST_SETTINGS_LISTED)
                   .map(setting => [link(setting), ...setting.verdicts.map(verdict => verdict.text)]);
  const rest =
      study.settings.length > rows.length ? [note(`The first ${rows.length} settings; summary.csv has them all.`)] : [];
  fill('settings', table(['setting', 'time', 'energy'], rows), ...rest);
}

writeMethod();
fill('verdict', ...study.headline.map(({subject, text}) => element('p', {}, element('b', {}, subject), ' ', text)));
fill('caveats', ...caveats());
listSettings();
document.getElementById('choice').hidden = document.getElementById('sweeps-section').hidden =
    SETTING_FACTORS.length === 0;
// The verdict is on the screen before the figures are drawn.
setTimeout(() => {
  show(study.settings.find(setting => PANELS.length === 0 || setting.members.includes(PANELS[0].configuration)));
  drawTimelines();
  document.body.dataset.drawn = 'true';
});
