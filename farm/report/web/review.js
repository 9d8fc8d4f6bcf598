// The page of `analyze`: the user's games, with their mistakes.

function discsText(discs, exact) {
    return exact ? `${discs} discs` : `about ${discs.toFixed(1)} discs`;
}

function describeReviewed(game, ply) {
    const position = game.positions[ply], {mover, played, best, lost, exact, line} = position;
    const parts = [
        describeDiscs(position),
        played === undefined && !game.is_over ? `${mover} is to move.` : describeMove(game, ply)
    ];
    if (lost > 0) parts.push(`That loses ${discsText(lost, exact)} against ${best}.`);
    if (best !== undefined) parts.push(`Best line: ${line}.`);
    return parts.join(' ');
}

function mistakesTable(game, show) {
    const rows = game.positions.flatMap((position, ply) => {
        if (!verdict(position)) return [];
        const {mover, played, best, lost, exact, line} = position;
        const button = html('button', {'aria-label': `Show move ${ply + 1}`}, String(ply + 1));
        button.onclick = () => show(ply);
        const kind = html('span', {class: verdict(position)}, verdict(position));
        return [[button, mover, played, kind, discsText(lost, exact), best, line]];
    });
    return rows.length === 0 ?
        note(`No move is known to lose ${MISTAKE} discs or more.`) :
        table(['Move', 'Mover', 'Played', 'Verdict', 'Lost', 'Best', '<Best line'], rows);
}

function reviewPage({games, source, values}) {
    const mistakes = html('div', {});
    let listed = null;
    const onShow = (game, ply, show) => {
        if (game !== listed) mistakes.replaceChildren(mistakesTable(game, show));
        listed = game;
    };
    const legend = 'Numbers are the final margin that the mover can expect. The best move has a ' +
        'blue frame, and the one played a yellow one, or orange if it loses ' +
        `${MISTAKE} discs or more, and red from ${BLUNDER}.`;
    return {
        title: source,
        subtitle: `Reviewed by ${values}`,
        cards: [
            card(
                'games', 'whole', 'Board',
                gameViewer(games, {describe: describeReviewed, legend, onShow})),
            card('mistakes', 'whole', 'Mistakes', mistakes)
        ]
    };
}
