//! The scores as text, however many models there are, within a terminal's width.

use super::rows::{self, ScoreRow};
use super::{Extent, Scoreboard};

const WIDTH: usize = 100;
const GAP: &str = "  ";
const LONGEST_NAME: usize = 50;
const LONGEST_LABEL: usize = 24;

/// A heading, and then a cell for each score.
struct Column {
    cells: Vec<String>,
    is_text: bool,
}

impl Column {
    fn new(heading: String, rows: &[ScoreRow], cell: impl Fn(&ScoreRow) -> Option<String>) -> Self {
        let cells = rows.iter().map(|row| cell(row).unwrap_or_default());
        Self { cells: [heading].into_iter().chain(cells).collect(), is_text: false }
    }

    fn text(self) -> Self {
        Self { is_text: true, ..self }
    }

    fn width(&self) -> usize {
        self.cells.iter().map(|cell| cell.chars().count()).max().unwrap_or(0)
    }

    fn padded(&self, line: usize) -> String {
        let (cell, width) = (&self.cells[line], self.width());
        if self.is_text { format!("{cell:width$}") } else { format!("{cell:>width$}") }
    }
}

impl Scoreboard<'_> {
    pub fn text(&self, extent: Extent) -> String {
        let rows = self.rows(extent);
        let names = [
            Column::new("score, in %".into(), &rows, |row| Some(shorten(&row.name, LONGEST_NAME))).text(),
            Column::new("better".into(), &rows, |row| Some(row.better.word().into())).text(),
        ];
        let names = &names[..if rows.iter().any(|row| !row.better.word().is_empty()) { 2 } else { 1 }];
        let figures = self.figures(&rows, extent);
        let room = WIDTH - names.iter().map(|column| column.width() + GAP.len()).sum::<usize>();
        let mut blocks: Vec<_> = fill(&figures, room).into_iter().map(|some| table(names.iter().chain(some))).collect();
        blocks.retain(|_| !rows.is_empty());
        let mut legend = String::from("Brackets hold 95% intervals, and n counts questions.");
        if extent == Extent::Main {
            legend += " --all gives every score.";
        }
        blocks.push(self.notes_as_text(&legend));
        blocks.join("\n\n")
    }

    pub fn notes_as_text(&self, legend: &str) -> String {
        let options = textwrap::Options::new(WIDTH).subsequent_indent(GAP);
        let notes = self.notes();
        let lines = [legend].into_iter().chain(notes.iter().map(String::as_str)).filter(|line| !line.is_empty());
        lines.map(|line| textwrap::fill(line, &options)).collect::<Vec<_>>().join("\n")
    }

    fn figures(&self, rows: &[ScoreRow], extent: Extent) -> Vec<Column> {
        let label = |at: usize| shorten(&self.entries[at].label, LONGEST_LABEL);
        let has_differences = self.entries.iter().any(|entry| entry.comparison.is_some());
        let show = if has_differences && extent == Extent::Main { rows::value } else { rows::with_interval };
        let models = 0..self.entries.len();
        let scores = models.clone().map(|at| Column::new(label(at), rows, |row| row.cells[at].score.map(show)));
        let differences = models.filter(|&at| self.entries[at].comparison.is_some()).map(|at| {
            let heading =
                if self.entries.len() == 2 { "difference".into() } else { format!("{} - {}", label(at), label(0)) };
            Column::new(shorten(&heading, LONGEST_LABEL + 10), rows, |row| {
                row.cells[at].difference.map(rows::signed_with_interval)
            })
        });
        scores.chain(differences).chain([Column::new("n".into(), rows, |row| Some(row.counts()))]).collect()
    }
}

/// As many columns in each group as have room.
fn fill(mut columns: &[Column], room: usize) -> Vec<&[Column]> {
    let mut groups = Vec::new();
    while !columns.is_empty() {
        let fits = |count: &usize| {
            columns[..*count].iter().map(|column| column.width() + GAP.len()).sum::<usize>() <= room + GAP.len()
        };
        let group;
        (group, columns) = columns.split_at((1..=columns.len()).take_while(fits).last().unwrap_or(1));
        groups.push(group);
    }
    groups
}

fn table<'a>(columns: impl Iterator<Item = &'a Column> + Clone) -> String {
    let height = columns.clone().map(|column| column.cells.len()).max().unwrap_or(0);
    let line = |at| columns.clone().map(|column| column.padded(at)).collect::<Vec<_>>().join(GAP).trim_end().to_owned();
    (0..height).map(line).collect::<Vec<_>>().join("\n")
}

/// Keeps both ends, since names of checkpoints differ at either.
fn shorten(text: &str, most: usize) -> String {
    let letters: Vec<_> = text.chars().map(|c| if c.is_control() { ' ' } else { c }).collect();
    if letters.len() <= most {
        return letters.into_iter().collect();
    }
    let half = (most - 2) / 2;
    letters[..half].iter().chain(&['.', '.']).chain(&letters[letters.len() - half..]).collect()
}
