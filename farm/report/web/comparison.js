// The cards of a sweep, or of several runs.

const AXES = [
    {key: 'games', title: 'games', xText: shortCount},
    {key: 'cpu_seconds', title: 'CPU time', xText: duration},
    {key: 'seconds', title: 'wall time', xText: duration}
];

function mean(values) {
    return values.reduce((sum, value) => sum + value, 0) / values.length;
}

// Between two of a run's nets, on the chart's logarithmic axis.
function eloAt(points, x) {
    const index = points.findIndex(it => it.x >= x), after = points[index];
    if (after.x === x) return after.y;
    const before = points[index - 1];
    return before.y + (after.y - before.y) * Math.log(x / before.x) / Math.log(after.x / before.x);
}

// The mean and the range of the seeds, as far as all of them reach.
function seedBand(curves) {
    const first = Math.max(...curves.map(it => it[0].x));
    const last = Math.min(...curves.map(it => it.at(-1).x));
    const places = [...new Set(curves.flat().map(it => it.x))].filter(x => first <= x && x <= last);
    return places.sort((a, b) => a - b).map(x => {
        const elos = curves.map(it => eloAt(it, x));
        return {x, y: mean(elos), low: Math.min(...elos), high: Math.max(...elos)};
    });
}

function variantSeries({name, runs, colour}, key) {
    const dot = (run, it) => ({
        x: it[key],
        y: it.elo,
        tip: `${name}, seed ${run.seed}, iteration ${it.iteration}, after ${
            count(it.games)} games and ${duration(it.seconds)}: Elo ${eloText(it)}`
    });
    const curves = runs.map(run => run.curve.filter(it => it[key] > 0).map(it => dot(run, it)))
                       .filter(curve => curve.length > 0);
    return {colour, points: seedBand(curves), dots: curves.flat()};
}

function curvesCard(variants) {
    const plots = html('div', {class: 'plots'});
    const boxes = variants.map(() => html('input', {type: 'checkbox'}));
    const plot = ({key, title, xText}, shown) => html(
        'div', {id: `by_${key}`},
        chart(
            shown.map(it => variantSeries(it, key)),
            {width: 'third', height: 300, xLog: true, xText, xTitle: title, yText: signed}));
    const draw = () => plots.replaceChildren(
        ...AXES.map(axis => plot(axis, variants.filter((_, i) => boxes[i].checked))));
    boxes.forEach((box, rank) => {
        box.checked = rank < COLOURS;
        box.onchange = draw;
    });
    draw();
    const legend =
        variants.map((it, i) => html('label', {style: `color: ${it.colour}`}, boxes[i], it.name));
    const untimed = variants.flatMap(it => it.runs)
                        .filter(run => run.curve.at(-1).cpu_seconds === null)
                        .map(run => run.folder);
    return card(
        'curves', 'whole', 'Elo by games, CPU time and wall time',
        html('div', {class: 'legend'}, legend), plots,
        note(
            'Each dot is a net. A line is the mean of a variant’s seeds, and its band runs from ' +
            'the weakest seed to the strongest. CPU time is that of all threads on the run’s ' +
            'games and training. Wall time leaves out waits behind other runs of a sweep. Both ' +
            'compare fairly only between runs on one farm, and runs that shared cores slowed ' +
            'each other.'),
        untimed.length ? note(`CPU time was not recorded for ${untimed.join(', ')}.`) : null);
}

function standingCard(variants) {
    const lone = variants.filter(it => it.runs.length === 1);
    const warning = `With one seed${lone.length < variants.length ? ', as some have here' : ''}, ` +
        'an interval holds only the luck of the games. It tells which net is stronger, but not ' +
        'which settings are better: another seed may well change the order.';
    return card(
        'standing', 'whole', 'Final strength, with 95% intervals',
        intervalChart(variants.map(it => ({...it, dots: it.runs.map(run => run.elo)})), 'whole'),
        lone.length < variants.length ?
            note(
                'Each ring is a seed. An interval is for the mean over all seeds, and holds the ' +
                'spread between them and the luck of the games.') :
            null,
        lone.length ? html('p', {class: 'note bad'}, warning) : null);
}

function variantsCard(variants, varied) {
    const warning = (text, names) =>
        names.length ? html('p', {class: 'note bad'}, `${text}: ${names.join('; ')}.`) : null;
    const having = test => variants.filter(it => it.runs.some(test)).map(it => it.name);
    const twins = variants.filter(it => it.same_weights_as !== null)
                      .map(it => `${it.same_weights_as} and ${it.name}`);
    const text = value => value === null ? 'default' : String(value);
    const rows = variants.map(
        it =>
            [html('span', {style: `color: ${it.colour}`}, `● ${it.name}`),
             ...varied.map(name => text(it.settings[name])), String(it.runs.length), eloText(it),
             it.against_best ? eloText(it.against_best) : '',
             it.seed_spread === null ? '' : count(it.seed_spread)]);
    const headings = [
        '<Variant', ...varied.map(name => `--${name}`), 'Seeds', 'Elo [95% interval]',
        'Against the best', 'Spread of seeds'
    ];
    return card(
        'variants', 'whole', 'Variants, and the settings that differ', table(headings, rows),
        variants.length > 1 && variants.every(it => it.runs.length > 1) ?
            note('A variant is shown to be weaker if its interval against the best is below 0.') :
            null,
        warning(
            'Some runs have not reached their limit, which lowers these',
            having(run => !run.finished && !run.diverged_in)),
        warning(
            'Some runs diverged, and are rated by their last good net, in these',
            having(run => run.diverged_in)),
        warning(
            'These end with the same weights, so what differs had no effect for at least one seed',
            twins));
}

function scaleCard({zero, nets, games, sims}) {
    const text = [
        `Elo 0 is the final net of ${zero}.`,
        `The ${count(nets)} nets on this page played ${count(games)} games against each other,`,
        'from balanced openings, and one fit rates them all. Whatever its run’s settings, each',
        `played as in a duel, with ${sims} simulations a move. A run’s own report counts from one`,
        'of its early nets, so its numbers differ from these.'
    ];
    return card('scale', 'whole', 'The scale', html('p', {}, text.join(' ')));
}

function runsCard(variants) {
    const row = (variant, run, last) =>
        [run.folder, variant.name, String(run.seed),
         run.finished ?
             count(last.iteration) :
             html(
                 'span', {class: 'bad'},
                 `${count(last.iteration)}, ${run.diverged_in ? 'diverged' : 'unfinished'}`),
         count(last.games), last.cpu_seconds === null ? '' : duration(last.cpu_seconds),
         duration(last.seconds), eloText(run)];
    const headings = [
        '<Run', '<Variant', 'Seed', 'Iterations', 'Games', 'CPU time', 'Wall time',
        'Final net’s Elo'
    ];
    const rows = variants.flatMap(it => it.runs.map(run => row(it, run, run.curve.at(-1))));
    return card('runs', 'whole', 'Runs', table(headings, rows));
}

function comparisonPage(data) {
    const variants = data.variants.map((it, rank) => ({...it, colour: seriesColour(rank)}));
    const runs = variants.flatMap(it => it.runs), {size} = data.shared_settings;
    const some = (number, noun) => `${count(number)} ${noun}${number === 1 ? '' : 's'}`;
    const unfinished = runs.filter(it => !it.finished).length;
    return {
        title: data.folder === null ? `Comparison of ${runs.length} runs` : `Sweep: ${data.folder}`,
        subtitle: `${some(variants.length, 'variant')} in ${some(runs.length, 'run')} on ${size}×${
            size}${unfinished ? `, ${unfinished} not finished` : ''}`,
        cards: [
            variantsCard(variants, data.varied), standingCard(variants), curvesCard(variants),
            scaleCard(data.scale), runsCard(variants),
            settingsCard(data.shared_settings, 'Settings that all runs share')
        ]
    };
}
