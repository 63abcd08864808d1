//! The pages in headless Chromium, which must be on the PATH.

use crate::support::*;

const MARKUP: &str = "</script><img src=x onerror=document.write(7*191)> & <b>bold</b>";

/// Runs `script` once the page has loaded, and returns the page as it then stands.
fn open(place: &Place, page: &str, script: &str) -> String {
    let copy = page.replace(".html", "-driven.html");
    place.write(&copy, format!("{}<script>onload = () => {{ {script} }}</script>", place.read(page)));
    let mut flags = vec![
        "--headless",
        "--disable-gpu",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--user-data-dir=profile",
        "--dump-dom",
    ];
    // It will not start as root with its sandbox.
    flags.extend(
        (std::os::unix::fs::MetadataExt::uid(&place.path("").metadata().unwrap()) == 0).then_some("--no-sandbox"),
    );
    let output =
        place.program("chromium").args(flags).arg(format!("file://{}", place.path(copy).display())).output().unwrap();
    String::from_utf8_lossy(&output.stdout).into()
}

#[test]
#[ignore = "needs Chromium"]
fn the_report_searches_ticks_and_keeps_data_as_text() {
    let mut rows = questions(1..250);
    rows.push(row(0, &format!("What is {MARKUP}?"), "not sure*10"));
    let place = Place::with_rows(&rows);
    place.write("my pictures/train/124.jpg", include_bytes!("../fixtures/red.png"));
    place.ok("run in.jsonl -o out --config offline");
    assert!(
        place.program(BINARY).args(["report", "out", "--images", "my pictures"]).output().unwrap().status.success()
    );
    let script = "const seen = [byId('list').children.length];
        const set = (id, value) => { byId(id).value = value; byId(id).oninput(); seen.push(byId('count').textContent); };
        set('search', 'BOX ZLK'); byId('tick-all').click(); set('search', ''); set('category', 'not_sure');
        byId('list').querySelector('input').click();
        document.title = [...seen, byId('ticked').value.split('\\n').length, document.querySelectorAll('td b').length].join('|');";
    let page = open(&place, "out/report.html", script);
    assert!(
        page.contains("<title>100|1 to 11 of 11|1 to 100 of 250|1 to 1 of 1|12|0</title>"),
        "{}",
        &page[..page.floor_char_boundary(900)]
    );
    assert!(
        page.contains("&lt;b&gt;bold")
            && !page.contains("1337")
            && page.contains("src=\"./../my%20pictures/train/0.jpg\"")
    );
}

#[test]
#[ignore = "needs Chromium"]
fn the_scores_page_has_the_plot_and_keeps_data_as_text() {
    let place = Place::with_rows(&[row(0, "What color is it?", "red*10"), row(2, "What shape is it?", "round*10")]);
    place.write_lines(
        "p.jsonl",
        &[(0, "red"), (2, MARKUP)].map(|(id, text)| json!({"question_id": id, "text": text, "confidence": 0.5})),
    );
    place.ok("eval p.jsonl --gold in.jsonl --html scores.html");
    let page = open(
        &place,
        "scores.html",
        "document.title = ['polyline', 'td b', 'img'].map((tag) => document.querySelectorAll(tag).length)",
    );
    assert!(page.contains("<title>1,0,0</title>") && page.contains("&lt;b&gt;bold"));
}
