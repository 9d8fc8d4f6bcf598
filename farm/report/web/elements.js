// Building the page. Every string becomes a text node, so nothing from the data is ever markup.

function fill(node, attributes, children) {
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    for (const child of children.flat(Infinity))
        if (child !== null) node.append(child);
    return node;
}

function html(tag, attributes, ...children) {
    return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes, ...children) {
    return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

function note(text) {
    return html('p', {class: 'note'}, text);
}

// `width` is 'third', 'half', 'two-thirds' or 'whole'.
function card(id, width, title, ...content) {
    return html('section', {id, class: width}, html('h2', {}, title), content);
}

// From [value, label] pairs.
function tiles(pairs) {
    const items = pairs.map(
        ([value, label]) => html('div', {}, html('b', {}, value), html('span', {}, label)));
    return html('section', {id: 'summary', class: 'tiles'}, items);
}

// A heading that starts with '<' is that of a column of text, and not of numbers.
function table(headings, rows) {
    const style = column => ({class: headings[column][0] === '<' ? 'text' : ''});
    const head = headings.map((text, column) => html('th', style(column), text.replace('<', '')));
    const body = rows.map(row => html('tr', {}, row.map((cell, i) => html('td', style(i), cell))));
    return html(
        'div', {class: 'scroll'},
        html('table', {}, html('thead', {}, html('tr', {}, head)), html('tbody', {}, body)));
}

function count(number) {
    return Math.round(number).toLocaleString('en-US');
}

function shortCount(number) {
    return number >= 1e6 ? `${number / 1e6}M` : number >= 1e3 ? `${number / 1e3}k` : String(number);
}

function percent(share) {
    return `${(100 * share).toFixed(1)}%`;
}

function signed(number, digits = 0) {
    const text = Math.abs(number).toFixed(digits);
    return Number(text) === 0 ? text : (number < 0 ? '−' : '+') + text;
}

function duration(seconds) {
    if (seconds < 59.5) return `${Number(seconds.toPrecision(2))}s`;
    const [large, small, amount] =
        seconds < 3599.5 ? ['m', 's', Math.round(seconds)] : ['h', 'm', Math.round(seconds / 60)];
    const rest = amount % 60 ? String(amount % 60).padStart(2, '0') + small : '';
    return Math.floor(amount / 60) + large + rest;
}

// An infinite Elo arrives as null.
function eloText({elo, elo_low, elo_high, score}) {
    const text = (value, infinite) => value === null ? infinite : signed(value);
    return `${text(elo, score > 0.5 ? '+∞' : '−∞')} [${text(elo_low, '−∞')}, ${
        text(elo_high, '+∞')}]`;
}
