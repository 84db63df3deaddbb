// The panel of ftrace's ring: its newest pages, who has each, and the entries in them.

const PAGE_SIZE = 4096, PAGES_SHOWN = 3;

function drawPages({ key, cpu, length, tail, commit, read, held, overwritten, overrun, dropped, entries }) {
  const last = Math.max(Math.floor(tail / PAGE_SIZE), PAGES_SHOWN - 1), first = last - PAGES_SHOWN + 1;
  const [from, to] = [first * PAGE_SIZE, (last + 1) * PAGE_SIZE];
  const isLost = number => number !== held && number <= overwritten && (number + 1) * PAGE_SIZE > read;
  const pages = Array.from({ length: PAGES_SHOWN }, (_, i) => first + i).map(number => {
    const [look, fate] = number === held ? ["read", "the reader's"]
      : isLost(number) ? ["bad", "overwritten"]
      : number < held ? ["idle", "gone"]
      : number * PAGE_SIZE > tail ? ["idle hollow", "not begun"] : ["idle", "in the ring"];
    return [number * PAGE_SIZE, (number + 1) * PAGE_SIZE, look, `page ${number}\n${fate}`];
  });
  const pieces = entries.filter(({ start }) => start >= from).map(({ start, end, context, writer }) => {
    const name = CONTEXTS[context], isSpent = end <= read || isLost(Math.floor(start / PAGE_SIZE));
    const [look, fate] = writer ? ["hollow", ", not written"] : isSpent ? ["spent", ", read or lost"] : ["", ""];
    return name ? [start, end, `${look} ${name}`, `${name}'s record${fate}`] : [start, end, "idle hollow", "padding"];
  });
  return [figures(`pages-${key}`, { CPU: cpu, pages: length, overrun, dropped }),
          strip(from, to, pieces, [[tail, "tail"], [commit, "commit", "below"]]),
          strip(from, to, pages, [])];
}

MOST_SHOWN.pages = 2;
PANELS.push({
  title: "ftrace's ring", kinds: ["pages"], leading: true, wide: true, draw: () => drawEach("pages", drawPages, "rings"),
  hint: "The newest pages. A writer moves the tail, fills its record, and then moves commit. The reader takes a whole page out of the ring.",
});
