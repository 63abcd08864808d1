//! The scores as a table to paste elsewhere. Labels and the gold's own names stay text in each format.

use anyhow::Result;
use idkgen_eval::Score;

use super::rows::{self, ScoreRow};
use super::{Extent, Scoreboard};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum TableFormat {
    Markdown,
    Latex,
    Csv,
}

impl Scoreboard<'_> {
    pub fn table(&self, format: TableFormat, extent: Extent) -> Result<String> {
        match format {
            TableFormat::Markdown => Ok(markdown(&self.grid(extent))),
            TableFormat::Latex => Ok(latex(&self.grid(extent))),
            TableFormat::Csv => self.csv(extent),
        }
    }

    /// The header, then a row for each score.
    pub fn grid(&self, extent: Extent) -> Vec<Vec<String>> {
        let compared = || self.entries.iter().enumerate().filter(|(_, entry)| entry.comparison.is_some());
        let mut header = vec!["Score, in % (95% interval)".to_owned(), "Better".into()];
        header.extend(self.entries.iter().map(|entry| entry.label.clone()));
        header.extend(compared().map(|(_, entry)| format!("{} - {}", entry.label, self.entries[0].label)));
        header.push("n".into());
        let line = |row: ScoreRow| {
            let mut cells = vec![row.name.trim().to_owned(), row.better.word().into()];
            cells.extend(row.cells.iter().map(|cell| cell.score.map(rows::with_interval).unwrap_or_default()));
            cells.extend(
                compared().map(|(at, _)| row.cells[at].difference.map(rows::signed_with_interval).unwrap_or_default()),
            );
            cells.push(row.counts());
            cells
        };
        [header].into_iter().chain(self.rows(extent).into_iter().map(line)).collect()
    }

    /// A line for each score of each model, with a number to a cell.
    fn csv(&self, extent: Extent) -> Result<String> {
        let mut out = csv::Writer::from_writer(Vec::new());
        out.write_record(
            "key,score,better,model,value,low,high,n,difference,difference_low,difference_high".split(','),
        )?;
        let figures = |score: &Score| [score.value, score.low, score.high].map(|figure| format!("{figure:.3}"));
        for row in self.rows(extent) {
            for (entry, cell) in self.entries.iter().zip(&row.cells) {
                let Some(score) = cell.score else { continue };
                let names = [row.key, row.name.trim(), row.better.word(), &entry.label].map(no_formula);
                let difference = cell.difference.map(figures).unwrap_or_default();
                out.write_record(
                    names.into_iter().chain(figures(score)).chain([score.n.to_string()]).chain(difference),
                )?;
            }
        }
        Ok(String::from_utf8(out.into_inner()?)?.trim_end().into())
    }
}

fn no_formula(text: &str) -> String {
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text.into() }
}

fn escaped(cells: &[String], escape: fn(char) -> Option<String>) -> Vec<String> {
    let of_letter = |c: char| if c.is_control() { " ".into() } else { escape(c).unwrap_or_else(|| c.into()) };
    cells.iter().map(|cell| cell.chars().map(of_letter).collect()).collect()
}

fn markdown(grid: &[Vec<String>]) -> String {
    let escape = |c: char| "\\`*_[]<>|&~$".contains(c).then(|| format!("\\{c}"));
    let mut lines: Vec<_> = grid.iter().map(|cells| format!("| {} |", escaped(cells, escape).join(" | "))).collect();
    lines.insert(1, format!("|---|---|{}", "--:|".repeat(grid[0].len() - 2)));
    lines.join("\n")
}

/// With the rules of the `booktabs` package.
fn latex(grid: &[Vec<String>]) -> String {
    let escape = |c: char| match c {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => Some(format!("\\{c}")),
        '\\' => Some("\\textbackslash{}".into()),
        '~' => Some("\\textasciitilde{}".into()),
        '^' => Some("\\textasciicircum{}".into()),
        '<' | '>' | '|' => Some(format!("${c}$")),
        _ => None,
    };
    let mut lines: Vec<_> = grid.iter().map(|cells| escaped(cells, escape).join(" & ") + " \\\\").collect();
    lines.insert(1, "\\midrule".into());
    let columns = format!("ll{}", "r".repeat(grid[0].len() - 2));
    format!("\\begin{{tabular}}{{{columns}}}\n\\toprule\n{}\n\\bottomrule\n\\end{{tabular}}", lines.join("\n"))
}
