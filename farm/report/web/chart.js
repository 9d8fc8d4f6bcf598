// Line charts and rankings, with intervals.

const CHART_WIDTHS = {
    third: 370,
    half: 575,
    whole: 1170,
    beside: 760
};
const TIME_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200];
const LOG_TIME_STEPS = [1, 3, 10, 30, 60, 180, 600, 1800, 3600, 10800, 36000, 108000, 360000];

const COLOURS = 8;

function seriesColour(index) {
    return `var(--series-${index % COLOURS})`;
}

function chartWidth(name) {
    const page = document.documentElement.clientWidth;
    return page < 860 ? Math.max(280, page - 70) : CHART_WIDTHS[name];
}

function ticks(low, high, most, steps = []) {
    const rough = (high - low) / most;
    const power = 10 ** Math.floor(Math.log10(rough));
    const round = [1, 2, 5, 10].map(factor => factor * power).find(step => step >= rough);
    const step = (rough > 0.5 && steps.find(step => step >= rough)) || round;
    const result = [];
    for (let i = Math.ceil(low / step - 1e-9); i * step <= high + step * 1e-9; i++)
        result.push(Number((i * step).toPrecision(12)));
    return result;
}

// Round numbers, or with `steps` those from 1 on, thinned until at most `most` are left.
function logTicks(low, high, most, steps) {
    const decades = Array.from({length: 16}, (_, i) => 10 ** (i - 3));
    const within = list => list.filter(at => low <= at && at <= high);
    const round = factors =>
        within(decades.flatMap(it => factors.map(k => Number((k * it).toPrecision(3)))));
    const choices = steps ? [[...round([1, 3]).filter(at => at < 1), ...within(steps)]] :
                            [round([1, 2, 5]), round([1, 3]), round([1])];
    const found = choices.find(it => it.length <= most) ?? choices.at(-1);
    const kept = found.filter((_, i) => i % Math.ceil(found.length / most) === 0);
    return kept.length >= 2 ? kept : ticks(low, high, most - 1, steps && TIME_STEPS);
}

function extent(values, margin) {
    const known = values.filter(Number.isFinite);
    const low = known.reduce((a, b) => Math.min(a, b), known[0] ?? 0);
    const high = known.reduce((a, b) => Math.max(a, b), known[0] ?? 0);
    const room = high > low ? margin * (high - low) : Math.abs(high) / 10 || 1;
    return [low - room, high + room];
}

function drawSeries(series, colour, x, y) {
    const path = (points, height) => points.map(p => `${x(p.x)},${y(height(p))}`).join(' ');
    const points = series.points.filter(point => Number.isFinite(point.y));
    // A bound of null is infinite, and runs off the chart. So does the band.
    const bounded = series.points.filter(point => point.low !== undefined);
    const low = point => point.low ?? -Infinity, high = point => point.high ?? Infinity;
    const outline = `${path(bounded, high)} ${path([...bounded].reverse(), low)}`;
    const few = series.points.length <= 60;
    const dots = series.dots ?? points;
    return svg(
        'g', {class: 'series', fill: colour, stroke: colour},
        svg('polygon', {class: 'interval', points: outline, opacity: 0.16, stroke: 'none'}),
        bounded.length > 25 || series.dots ?
            null :
            bounded.map(
                p => svg(
                    'line', {x1: x(p.x), x2: x(p.x), y1: y(low(p)), y2: y(high(p)), opacity: 0.5})),
        svg('polyline', {points: path(points, p => p.y), fill: 'none', 'stroke-width': 1.8}),
        dots.map(
            p =>
                svg('circle', {
                    cx: x(p.x),
                    cy: y(p.y),
                    r: series.dots ? 2.2 : 3,
                    opacity: few || series.dots ? 1 : 0,
                    stroke: 'none'
                },
                    svg('title', {}, p.tip))));
}

// `list` holds series of {name, points}; a point is {x, y, tip} and perhaps {low, high}.
// A series may have its own colour, and dots that are marked in place of its points.
// Options: width and height; xLog; xText and yText for the axes; xTitle; yRange; yMark and xMark
// for dashed lines.
function chart(list, options) {
    const {xText = duration, yText = String, xTitle = 'training time', height = 212} = options;
    const points = list.flatMap(series => [...series.points, ...series.dots ?? []]);
    if (!points.some(point => [point.y, point.low, point.high].some(Number.isFinite)))
        return note('Nothing to show yet.');
    const width = chartWidth(options.width);
    const left = 48, right = width - 16, top = 8, bottom = height - 34;
    const along = options.xLog ? Math.log : Number;
    const reach = extent(points.map(point => along(point.x)), 0.02);
    const [xStart, xEnd] = options.xLog ? reach : [0, Math.max(reach[1], 1e-3)];
    const heights = points.flatMap(point => [point.y, point.low, point.high]);
    const [yLow, yHigh] = options.yRange ?? extent([...heights, options.yMark], 0.06);
    const x = value =>
        (left + (right - left) * (along(value) - xStart) / (xEnd - xStart)).toFixed(1);
    const y = value => {
        const share = Math.min(1, Math.max(0, (value - yLow) / (yHigh - yLow)));
        return (bottom - (bottom - top) * share).toFixed(1);
    };
    const across = (kind, at) =>
        svg('line', {class: kind, x1: left, x2: right, y1: y(at), y2: y(at)});
    const colour = index => list[index].colour ?? seriesColour(index);
    const isTime = xText === duration;
    const xTicks = options.xLog ?
        logTicks(
            Math.exp(xStart), Math.exp(xEnd), width / 55, isTime ? LOG_TIME_STEPS : undefined) :
        ticks(0, xEnd, width / 70, isTime ? TIME_STEPS : [1]);
    const picture = svg(
        'svg', {class: 'chart', viewBox: `0 0 ${width} ${height}`, role: 'img'},
        ticks(yLow, yHigh, Math.round(height / 35))
            .map(
                at =>
                    [across('grid', at),
                     svg('text', {x: left - 6, y: y(at), dy: 4, 'text-anchor': 'end'}, yText(at))]),
        xTicks.filter(at => isTime || at % 1 === 0)
            .map(at => svg('text', {x: x(at), y: bottom + 15, 'text-anchor': 'middle'}, xText(at))),
        svg('text', {x: (left + right) / 2, y: bottom + 31, 'text-anchor': 'middle'}, xTitle),
        options.yMark === undefined ? null : across('mark', options.yMark),
        options.xMark === undefined ?
            null :
            svg('line',
                {class: 'mark', x1: x(options.xMark), x2: x(options.xMark), y1: top, y2: bottom}),
        list.map((series, index) => drawSeries(series, colour(index), x, y)));
    const legend = list.map(
        ({name}, index) =>
            name ? html('span', {style: `color: ${colour(index)}`}, `● ${name}`) : null);
    return html('div', {}, html('div', {class: 'legend'}, legend), picture);
}

// One row for each {name, elo, elo_low, elo_high}, which may also have a colour, and the Elos of
// `dots` to mark. A bound of null is infinite.
function intervalChart(rows, widthName) {
    const ROW = 24, LETTER = 7.4;
    const width = chartWidth(widthName), bottom = ROW * rows.length;
    const longest = Math.max(...rows.map(it => [...it.name].length));
    const letters = Math.min(longest, Math.floor(0.35 * width / LETTER));
    const left = LETTER * letters + 16, right = width - 20;
    const [low, high] = extent(
        [0, ...rows.flatMap(it => [it.elo, it.elo_low, it.elo_high, ...it.dots ?? []])], 0.04);
    const x = elo => (left + (right - left) * (elo - low) / (high - low)).toFixed(1);
    // Names tend to differ at both ends.
    const fitted = (all, half = letters >> 1) =>
        (all.length > letters ? [...all.slice(0, half), '…', ...all.slice(1 - half)] : all)
            .join('');
    const row = (it, index) => {
        const y = ROW * (index + 0.5), colour = it.colour ?? seriesColour(0);
        return svg(
            'g', {class: 'rating', fill: colour, stroke: colour},
            svg('title', {}, `${it.name}: ${eloText(it)}`),
            svg('text',
                {class: 'name', x: left - 10, y, dy: 4, 'text-anchor': 'end', stroke: 'none'},
                fitted([...it.name])),
            svg('line', {
                x1: x(it.elo_low ?? low),
                x2: x(it.elo_high ?? high),
                y1: y,
                y2: y,
                'stroke-width': 2
            }),
            (it.dots ??
             []).map(elo => svg('circle', {cx: x(elo), cy: y, r: 4, fill: 'var(--card)'})),
            svg('rect', {x: x(it.elo) - 2, y: y - 7, width: 4, height: 14, stroke: 'none'}));
    };
    const grid = at =>
        [svg('line', {class: at === 0 ? 'mark' : 'grid', x1: x(at), x2: x(at), y1: 0, y2: bottom}),
         svg('text', {x: x(at), y: bottom + 15, 'text-anchor': 'middle'}, signed(at))];
    return svg(
        'svg', {class: 'chart', viewBox: `0 0 ${width} ${bottom + 34}`, role: 'img'},
        ticks(low, high, (right - left) / 60).filter(at => at % 1 === 0).map(grid),
        svg('text', {x: (left + right) / 2, y: bottom + 31, 'text-anchor': 'middle'}, 'Elo'),
        rows.map(row));
}
