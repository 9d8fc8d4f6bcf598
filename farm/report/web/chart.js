// Line charts with intervals.

const CHART_WIDTHS = {
    third: 370,
    half: 575,
    whole: 1170,
    beside: 760
};
const TIME_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200];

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
    return svg(
        'g', {class: 'series', fill: colour, stroke: colour},
        svg('polygon', {class: 'interval', points: outline, opacity: 0.16, stroke: 'none'}),
        bounded.length > 25 ?
            null :
            bounded.map(
                p => svg(
                    'line', {x1: x(p.x), x2: x(p.x), y1: y(low(p)), y2: y(high(p)), opacity: 0.5})),
        svg('polyline', {points: path(points, p => p.y), fill: 'none', 'stroke-width': 1.8}),
        points.map(
            p =>
                svg('circle', {cx: x(p.x), cy: y(p.y), r: 3, opacity: few ? 1 : 0, stroke: 'none'},
                    svg('title', {}, p.tip))));
}

// `list` holds series of {name, points}; a point is {x, y, tip} and perhaps {low, high}.
// Options: width; xText and yText for the axes; xTitle; yRange; yMark and xMark for dashed lines.
function chart(list, options) {
    const {xText = duration, yText = String, xTitle = 'training time'} = options;
    const points = list.flatMap(series => series.points);
    if (!points.some(point => [point.y, point.low, point.high].some(Number.isFinite)))
        return note('Nothing to show yet.');
    const narrow = document.documentElement.clientWidth < 860;
    const width = narrow ? Math.max(280, document.documentElement.clientWidth - 70) :
                           CHART_WIDTHS[options.width];
    const left = 48, right = width - 16, top = 8, bottom = 178;
    const xEnd = Math.max(extent(points.map(point => point.x), 0.02)[1], 1e-3);
    const heights = points.flatMap(point => [point.y, point.low, point.high]);
    const [yLow, yHigh] = options.yRange ?? extent([...heights, options.yMark], 0.06);
    const x = value => (left + (right - left) * value / xEnd).toFixed(1);
    const y = value => {
        const share = Math.min(1, Math.max(0, (value - yLow) / (yHigh - yLow)));
        return (bottom - (bottom - top) * share).toFixed(1);
    };
    const across = (kind, at) =>
        svg('line', {class: kind, x1: left, x2: right, y1: y(at), y2: y(at)});
    const colour = index => `var(--series-${index % 4})`;
    const xSteps = xText === duration ? TIME_STEPS : [1];
    const picture = svg(
        'svg', {class: 'chart', viewBox: `0 0 ${width} 212`, role: 'img'},
        ticks(yLow, yHigh, 6)
            .map(
                at =>
                    [across('grid', at),
                     svg('text', {x: left - 6, y: y(at), dy: 4, 'text-anchor': 'end'}, yText(at))]),
        ticks(0, xEnd, width / 70, xSteps)
            .filter(at => xText === duration || at % 1 === 0)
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
