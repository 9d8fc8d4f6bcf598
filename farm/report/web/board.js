// The board on which to step through games.

const CELL = 44;
const EDGE = 18;

// The discs that a move must lose to be marked.
const MISTAKE = 2, BLUNDER = 6;

const FAULTS = {
    crash: 'crashed',
    hang: 'stopped answering',
    illegal: 'gave an illegal answer',
    resignation: 'resigned',
    time: 'ran out of time'
};

function verdict({lost}) {
    return lost >= BLUNDER ? 'blunder' : lost >= MISTAKE ? 'mistake' : '';
}

function drawBoard(game, ply) {
    const position = game.positions[ply], side = EDGE + CELL * game.size;
    const centre = index => EDGE + CELL * (index + 0.5);
    const place = name => ({cx: centre(name.charCodeAt(0) - 97), cy: centre(name[1] - 1)});
    const cell = ({cx, cy}, inset, attributes) => svg('rect', {
        x: cx - CELL / 2 + inset,
        y: cy - CELL / 2 + inset,
        width: CELL - 2 * inset,
        height: CELL - 2 * inset,
        ...attributes
    });
    const edges = [...'abcdefgh'.slice(0, game.size)].map(
        (letter, i) =>
            [svg('text', {class: 'edge', x: centre(i), y: EDGE / 2}, letter),
             svg('text', {class: 'edge', x: EDGE / 2, y: centre(i)}, String(i + 1))]);
    const squares = [...position.discs].map((disc, i) => {
        const at = {cx: centre(i % game.size), cy: centre(Math.floor(i / game.size))};
        const colour = disc === 'X' ? 'black' : 'white';
        return [
            cell(at, 0, {class: 'square'}),
            disc === '-' ? null : svg('circle', {...at, r: CELL * 0.42, class: colour})
        ];
    });
    const moves = position.moves.map(({square, value, prior}) => {
        const at = place(square);
        const tip = prior === null ? square : `${square}: policy ${percent(prior)}`;
        return svg(
            'g', {class: 'move'}, svg('title', {}, tip),
            cell(at, 1, {class: 'prior', opacity: 0.6 * Math.sqrt(prior ?? 0)}),
            square === position.best ? cell(at, 5, {class: 'best'}) : null,
            square === position.played ? cell(at, 2, {class: `played ${verdict(position)}`}) : null,
            svg('text', {x: at.cx, y: at.cy}, value === null ? '·' : signed(value, 1)));
    });
    const last = ply > 0 ?
        svg('circle', {...place(game.positions[ply - 1].played), r: 4, class: 'last'}) :
        null;
    return svg(
        'svg', {class: 'board', viewBox: `0 0 ${side} ${side}`, role: 'img'}, edges, squares, moves,
        last);
}

function describeDiscs({discs}) {
    const tally = mark => discs.split(mark).length - 1;
    return `Black ${tally('X')}, White ${tally('O')}.`;
}

// For the list of games; empty for one that its players finished.
function describeEnding({fault, adjudicated_moves, positions}) {
    if (fault) return `; ${positions.at(-1).mover} ${FAULTS[fault.kind]}`;
    return adjudicated_moves ? '; adjudicated' : '';
}

function describeMove(game, ply) {
    const {mover, played} = game.positions[ply];
    if (played === undefined && game.fault)
        return `${mover} ${FAULTS[game.fault.kind]}, and so has lost (${game.fault.text}).`;
    if (played === undefined)
        return `The game is ${game.adjudicated_moves ? 'adjudicated' : 'over'}: ${
            signed(game.margin)} for Black.`;
    const passed = ply > 0 && game.positions[ply - 1].mover === mover ? 'After a pass, ' : '';
    const isSolved = ply >= game.positions.length - 1 - (game.adjudicated_moves ?? 0);
    return isSolved ? `Adjudication: the solver plays ${played} for ${mover}.` :
                      `${passed}${mover} plays ${played}.`;
}

function describeSample(game, ply) {
    const position = game.positions[ply];
    const opinion = position.value === null || position.played === undefined ?
        '' :
        ` The net expects ${signed(position.value, 1)} for Black.`;
    return `${describeDiscs(position)} ${describeMove(game, ply)}${opinion}`;
}

function valueChart(game, ply) {
    const points = game.positions.map(({value}, x) => ({x, y: value}))
                       .filter(({y}) => y !== null)
                       .map(({x, y}) => ({x, y, tip: `after ${x} moves: ${signed(y, 1)}`}));
    if (points.length < 2) return '';
    return chart([{name: 'expected margin for Black, in discs', points}], {
        width: 'beside',
        xText: count,
        xTitle: 'moves played',
        yText: signed,
        yMark: 0,
        xMark: ply
    });
}

// `describe` gives a position's caption. `onShow` is told of each position, and of how to show
// another one of its game.
function gameViewer(games, {describe, legend, onShow}) {
    const titles = games.map(
        ({title, black, white, ...game}) =>
            (black || white ? `${title}: ${black ?? '?'} (Black) against ${white ?? '?'}` : title) +
            describeEnding(game));
    const choice =
        html('select', {'aria-label': 'Game'}, titles.map(text => html('option', {}, text)));
    const slider = html('input', {type: 'range', min: 0, value: 0, 'aria-label': 'Move'});
    const board = html('div', {}), graph = html('div', {});
    const caption = html('p', {id: 'position', 'aria-live': 'polite'});
    const show = ply => {
        const game = games[choice.selectedIndex];
        slider.max = game.positions.length - 1;
        slider.value = ply;  // which the slider keeps within its range
        board.replaceChildren(drawBoard(game, slider.valueAsNumber));
        caption.textContent = describe(game, slider.valueAsNumber);
        graph.replaceChildren(valueChart(game, slider.valueAsNumber));
        onShow?.(game, slider.valueAsNumber, show);
    };
    const step = moves => show(slider.valueAsNumber + moves);
    const buttons = [
        ['First', '«', -99], ['Previous', '‹', -1], ['Next', '›', 1], ['Last', '»', 99]
    ].map(([label, sign, moves]) => {
        const button = html('button', {'aria-label': label, title: label}, sign);
        button.onclick = () => step(moves);
        return button;
    });
    choice.onchange = () => show(0);
    slider.oninput = () => step(0);
    document.onkeydown = ({key, target, altKey}) => {
        const moves = {ArrowLeft: -1, ArrowRight: 1}[key];
        if (moves && !altKey && target !== slider && target !== choice) step(moves);
    };
    show(0);
    return html(
        'div', {class: 'viewer'}, board,
        html(
            'div', {}, choice, html('div', {class: 'controls'}, buttons, slider), caption, graph,
            note(`${legend} ← and → step.`)));
}

function gamesCard({games, values}) {
    if (games.length === 0)
        return card('games', 'whole', 'Sample games', note('No game is stored yet.'));
    const source = values === null ?
        'No net was at hand to give values; name one with --values.' :
        `Values are those of ${values}, without search. Each legal move shows the final margin ` +
            'that the mover can expect, and is bluer the more the policy likes it.';
    const legend = `${source} The move played has a yellow frame.`;
    return card(
        'games', 'whole', 'Sample games', gameViewer(games, {describe: describeSample, legend}));
}
