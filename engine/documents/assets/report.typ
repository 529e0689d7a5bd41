// A pandoc template: a dollar sign marks what pandoc fills in.
#let (ink, muted, rule, accent) = ("#1c2733", "#5f6b78", "#d9dee3", "#17608f").map(rgb)
#let cjk = (ja: "Noto Sans CJK JP", ko: "Noto Sans CJK KR").at("$lang$", default: "Noto Sans CJK SC")
#let others = (cjk, "PingFang SC", "Microsoft YaHei")
#let sans = ("Helvetica Neue", "Arial", "Liberation Sans", "Noto Sans", "Libertinus Serif", ..others)
#let small(size, fill: ink, ..style, body) = text(font: sans, size: size, fill: fill, ..style, body)

#set document(title: [$title$])
#set page(paper: "a4", margin: (x: 22mm, top: 20mm, bottom: 22mm), footer: context small(
  8pt, fill: muted)[Oddsmith #h(1fr) #counter(page).display("1 / 1", both: true)])
#set text(font: ("Libertinus Serif", ..others), size: 11pt, fill: ink, lang: "$lang$")
#set par(leading: 0.62em, spacing: 0.95em)
#set smartquote(enabled: false)
#set list(spacing: 0.75em)
#set enum(spacing: 0.75em)
#set super(typographic: false, size: 0.65em)
#show link: set text(fill: accent)

#show heading: set text(font: sans, size: 10.5pt, fill: accent)
#show heading: set block(above: 16pt, below: 8pt)
#show heading.where(level: 1): set text(size: 14pt, fill: ink)
#show heading.where(level: 1): set block(above: 22pt, below: 10pt)

#show figure: set block(breakable: true)
#show figure: set align(start)
#set table(inset: (x: 6pt, y: 5.5pt), stroke: (_, y) => (bottom: if y == 0 { 0.8pt + ink } else { 0.4pt + rule }))
#set table.hline(stroke: 0.8pt + ink)
#show table: set align(start)

// A row stays on one page unless it is very tall.
#let Cell(it) = layout(room => block(
  breakable: measure(small(9pt, it), width: room.width).height > 8cm, small(9pt, it)))
#let ColumnHeading(it) = small(8.5pt, weight: "bold", it)
#let Caption(it) = block(sticky: true, above: 16pt, below: 7pt, small(9.5pt, weight: "bold", it))
#let Chart(it) = it
#let Note(it) = block(above: 5pt, small(8.5pt, fill: muted, it))
#let Source(it) = block(breakable: false, above: 8pt, below: 5pt, small(9pt, it))
#let Quotation(it) = block(spacing: 5pt, inset: (x: 16pt), text(9.5pt, fill: muted, it))
#let Notice(it) = block(
  width: 100%, inset: 8pt, spacing: 6pt, fill: rgb("#fdf5e6"),
  stroke: (left: 2pt + rgb("#d08419")), small(9pt, it))
#let Simulated(it) = {
  show strong: label => small(8pt, fill: rgb("#7a5ba6"), label)
  block(width: 100%, inset: 9pt, fill: rgb("#f8f5fc"),
    stroke: (paint: rgb("#7a5ba6"), thickness: 0.5pt, dash: "dashed"), it)
}

#let contents() = context {
  show outline.entry: it => small(9pt, it)
  show outline.entry: set block(above: 6pt)
  set outline.entry(fill: line(length: 100%, stroke: 0.4pt + rule))
  block(breakable: query(heading.where(level: 1)).len() > 30, outline(title: [$contents$], depth: 1))
}

#block(below: 10pt, small(8pt, fill: accent, weight: "bold", tracking: 1.4pt)[ODDSMITH])
#block(below: 11pt, par(leading: 0.5em, small(21pt, weight: "bold")[$title$]))
$if(subtitle)$
#block(below: 9pt, text(13pt, fill: muted)[$subtitle$])
$endif$
#block(below: 9pt, small(8.5pt, fill: muted)[$date$])
#line(length: 100%, stroke: 1.2pt + accent)

$body$
