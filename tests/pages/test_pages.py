"""The pages in headless Chromium, through what a person does. `.ci/run` sets IDKGEN, and needs `chromium` on the path."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

IDKGEN = os.path.abspath(os.environ["IDKGEN"])
MARKUP = "</script><img src=x onerror=document.title=1337> & <b>bold</b>"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
RUN = ["run", "in.jsonl", "-o", "out", "--config", "offline", "--twins", "1", "--images", "my photos"]


def question(id, text, votes):
    answers = [answer for answer, count in votes.items() for _ in range(count)]
    return {"question_id": id, "image": f"{id}.svg", "question": text, "answers": answers}


QUESTIONS = [
    question("bus", "What color is the bus?", {"red": 10}),
    question("loo", "What is this?", {"toilet": 10}),
    question("hat", "What color is the hat of the tall man?", {"no hat": 10}),
    question("cups", "How many cups?", {"3": 2, "7": 2, "not sure": 6}),
    question("dog", f"What is {MARKUP}?", {"dog": 7, "not sure": 3}),
    question("toy", "What is he holding?", {"kite": 4, "flag": 4, "not sure": 2}),
    *(question(f"box{n}", f"What is in box {n}?", {"unknown": 10}) for n in range(70)),
]


class Pages(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        playwright = cls.enterClassContext(sync_playwright())
        cls.browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)

    def setUp(self):
        self.dir = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.write("in.jsonl", QUESTIONS)
        (self.dir / "my photos").mkdir()
        for name in ["bus", "loo", "hat"]:
            picture = '<svg xmlns="http://www.w3.org/2000/svg" width="900" height="300"><circle r="200"/></svg>'
            (self.dir / f"my photos/{name}.svg").write_text(picture)
        self.page = self.enterContext(self.browser.new_context()).new_page()
        self.page.set_default_timeout(10_000)
        self.errors = []
        self.page.on("pageerror", lambda error: self.errors.append(error))

    def tearDown(self):
        self.assertEqual(self.errors, [])

    def write(self, name, rows):
        (self.dir / name).write_text("".join(json.dumps(row) + "\n" for row in rows))

    def idkgen(self, *args):
        done = subprocess.run([IDKGEN, *args], cwd=self.dir, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)

    def open_report(self, *flags):
        self.idkgen(*RUN, *flags)
        self.page.goto("about:blank")
        self.page.goto((self.dir / "out/report.html").as_uri())

    def row(self, id):
        return self.page.get_by_role("article", name=id, exact=True)

    def button(self, name):
        return self.page.get_by_role("button", name=name).first

    def expect_count(self, text):
        expect(self.page.get_by_role("status").first).to_have_text(text)

    def download(self):
        with self.page.expect_download() as download:
            self.button("Download").click()
        download.value.save_as(self.dir / "review.jsonl")
        changes = [json.loads(line) for line in (self.dir / "review.jsonl").read_text().splitlines()]
        asked = {row["question_id"]: row["question"] for row in QUESTIONS}
        for change in changes:
            self.assertEqual(change.pop("question"), asked[change["question_id"]])
        return changes

    def assert_fits_a_phone(self):
        self.page.set_viewport_size({"width": 390, "height": 800})
        for summary in self.page.locator("body > details > summary").all():
            summary.click()
        self.assertLessEqual(self.page.evaluate("document.documentElement.scrollWidth"), 390)

    def test_it_opens_with_what_the_data_teaches(self):
        self.open_report()
        expect(self.page.locator("#teaches")).to_contain_text("1 by people's votes, 1 as a twin")
        self.page.get_by_text("doubted, with mixed votes").click()
        expect(self.page.get_by_text("flag (4), kite (4), not sure (2)")).to_be_visible()
        self.button("say that it cannot tell").click()
        self.expect_count("1 to 50 of 71")
        self.button("Next").click()
        self.page.reload()
        self.expect_count("51 to 71 of 71")
        self.button("1 as a twin").click()
        original, twin = self.row("bus").bounding_box(), self.row("bus@loo").bounding_box()
        self.assertEqual(original["y"], twin["y"])
        self.assert_fits_a_phone()

    def test_search_takes_words_in_any_order_and_marks_them(self):
        self.open_report()
        search = self.page.get_by_label("Search")
        for words in ["hat", "MAN color hat?", "tal"]:
            search.fill(words)
            self.expect_count("1 to 1 of 1")
        expect(self.row("hat").locator("mark")).to_have_text(["tal"])
        search.fill("cups")
        expect(self.row("cups").locator(".votes > span")).to_have_text(["not sure ×6", "3 ×2", "7 ×2"])
        search.fill("(zebra")
        self.expect_count("Nothing matches")

    def test_photos_are_whole_open_and_say_when_they_are_missing(self):
        self.open_report()
        expect(self.row("hat").locator("img")).to_have_css("object-fit", "contain")
        self.row("hat").get_by_label("Enlarge the photo").click()
        self.assertGreater(self.page.get_by_role("dialog").locator("img").bounding_box()["width"], 900)
        self.row("cups").scroll_into_view_if_needed()
        expect(self.row("cups")).to_contain_text("Photo not found: cups.svg")
        expect(self.row("dog")).to_contain_text(MARKUP)
        self.assertEqual(self.page.title(), "idkgen report")

    def test_a_review_by_mouse_survives_and_changes_the_data(self):
        self.open_report()
        self.row("box1").get_by_role("button", name="Drop").click()
        self.row("box2").get_by_label("Stance").select_option("unknowable")
        self.row("hat").get_by_role("button", name="Edit").click()
        self.page.get_by_label("Replies").fill("He has no hat on.")
        self.row("box3").get_by_role("button", name="Drop").click()
        expect(self.button("Download")).to_have_text("Download 4 changes")
        self.page.reload()
        self.page.goto("about:blank")
        self.page.go_back()
        self.row("box4").get_by_role("button", name="Drop").click()
        self.page.reload()
        self.button("Undo").click()
        first = self.download()
        self.assertCountEqual([change["question_id"] for change in first], ["box1", "box2", "box3", "hat"])

        self.open_report("--review", "review.jsonl")
        expect(self.row("box1")).to_have_count(0)
        expect(self.row("box2")).to_contain_text("unknowable · by review")
        expect(self.row("hat")).to_contain_text("He has no hat on.")
        self.assertCountEqual(self.download(), first)
        self.open_report()
        self.assertCountEqual(self.download(), first)
        self.button("Discard").click()
        expect(self.button("Download")).to_have_text("Download 0 changes")

    def test_a_run_with_an_older_download_loses_no_later_change(self):
        self.open_report()
        self.row("box1").get_by_role("button", name="Drop").click()
        self.row("box2").get_by_label("Stance").select_option("unsure")
        self.download()
        shutil.copy(self.dir / "review.jsonl", self.dir / "older.jsonl")
        self.row("box1").get_by_role("button", name="Keep").click()
        self.row("box2").get_by_label("Stance").select_option("absent")
        self.download()
        self.open_report("--review", "older.jsonl")
        self.assertEqual(
            self.download(), [{"question_id": "box1", "drop": False}, {"question_id": "box2", "stance": "absent"}]
        )

    def test_load_takes_only_what_a_labmate_changed(self):
        shared = [{"question_id": f"box{n}", "drop": True} for n in (1, 2)]
        self.write("shared.jsonl", shared)
        self.open_report("--review", "shared.jsonl")
        self.page.get_by_text("Dropped in an earlier review").click()
        self.button("Bring back box1").click()
        self.row("box3").get_by_label("Stance").select_option("unsure")
        theirs = [{"question_id": "box2", "drop": False}, *({"question_id": f"box{n}", "drop": True} for n in (3, 4))]
        self.write("theirs.jsonl", [shared[0], *theirs])
        self.page.locator("#file").set_input_files(self.dir / "theirs.jsonl")
        expect(self.page.get_by_role("alert")).to_contain_text(
            "New changes loaded: 1. These rows had a change already, which stands: box2, box3."
        )
        expect(self.row("box3")).to_contain_text("unsure ·")
        self.button("Take theirs").click()
        self.assertEqual(self.download(), [{"question_id": "box1", "drop": False}, *theirs])

    def test_a_review_typed_by_hand_is_carried_on_and_a_dropped_row_can_come_back(self):
        typed = [
            {"id": "box1", "drop": "yes"},
            {"id": "box2", "Drop": True, "reason": "dull"},
            {"id": "box3", "stance": "Absent"},
        ]
        self.write("typed.jsonl", typed)
        self.idkgen(*RUN, "--review", "typed.jsonl")
        self.idkgen("report", "out")
        self.page.goto((self.dir / "out/report.html").as_uri())
        self.page.get_by_text("Dropped in an earlier review: 2").click()
        expect(self.page.locator("#dropped")).to_contain_text("What is in box 1?")
        self.button("Bring back box1").click()
        self.page.reload()
        self.assertEqual(
            self.download(),
            [
                {"question_id": "box1", "drop": False},
                {"question_id": "box2", "drop": True, "note": "dull"},
                {"question_id": "box3", "stance": "absent"},
            ],
        )
        self.open_report("--review", "review.jsonl")
        expect(self.row("box1")).to_have_count(1)

    def test_a_downloaded_change_yields_to_a_later_review_and_a_pending_one_does_not(self):
        self.open_report()
        self.row("hat").get_by_role("button", name="Edit").click()
        self.page.get_by_label("Replies").fill("He has no hta.")
        self.download()
        self.row("box1").get_by_role("button", name="Drop").click()
        self.row("box2").get_by_role("button", name="Drop").click()
        mended = {"question_id": "hat", "responses": ["He has no hat."]}
        self.write("review.jsonl", [mended, {"question_id": "box1", "stance": "unsure"}])
        reworded = question("box2", "Whose is it?", {"unknown": 10})
        self.write("in.jsonl", [reworded if row["question_id"] == "box2" else row for row in QUESTIONS])
        self.open_report("--review", "review.jsonl")
        expect(self.page.get_by_role("alert")).to_contain_text("replaced your change to: hat")
        self.assertCountEqual(self.download(), [mended, {"question_id": "box1", "drop": True}])

    def test_a_file_for_other_questions_is_not_loaded(self):
        self.open_report()
        for change, cause in [({"question": "Why?", "drop": True}, "another question"), ({"Drop": True}, "--review")]:
            self.write("other.jsonl", [{"question_id": "box1", "drop": True}, {"question_id": "hat", **change}])
            self.page.locator("#file").set_input_files(self.dir / "other.jsonl")
            expect(self.page.get_by_role("alert")).to_contain_text(cause)
            expect(self.button("Download")).to_have_text("Download 0 changes")

    def test_a_download_has_the_reply_being_typed_and_other_data_starts_clean(self):
        self.open_report()
        self.row("box1").get_by_role("button", name="Drop").click()
        self.row("hat").get_by_role("button", name="Edit").click()
        self.page.get_by_label("Replies").fill("He has no hat on.")
        self.assertEqual(self.download()[-1], {"question_id": "hat", "responses": ["He has no hat on."]})
        self.write("in.jsonl", [*QUESTIONS[:2], question("hat", "Where is the spoon?", {"unknown": 10})])
        self.open_report()
        expect(self.button("Download")).to_have_text("Download 0 changes")
        self.row("hat").get_by_role("button", name="Drop").click()
        self.write("in.jsonl", QUESTIONS)
        self.open_report()
        expect(self.row("hat")).to_contain_text("He has no hat on.")

    def test_a_review_by_keys(self):
        self.open_report()
        keys = self.page.keyboard
        keys.type("/box")
        for key in ["Enter", "d", "j", "4", "j", "d", "u", "e", "Control+a"]:
            keys.press(key)
        keys.type("No idea, sorry.\n")
        self.assertEqual(
            self.download(),
            [
                {"question_id": "box0", "drop": True},
                {"question_id": "box1", "stance": "unknowable"},
                {"question_id": "box2", "responses": ["No idea, sorry."]},
            ],
        )
        self.button("Drop all matches").click()
        expect(self.button("Download")).to_have_text("Download 70 changes")
        self.button("Undo").click()
        expect(self.button("Download")).to_have_text("Download 3 changes")

    def test_a_row_with_no_answer_needs_a_reply_to_be_answered(self):
        self.open_report()
        self.row("cups").get_by_label("Stance").select_option("plain")
        self.page.keyboard.press("Escape")
        self.button("Download").click()
        expect(self.page.get_by_role("alert")).to_contain_text("cups needs a reply")
        self.row("cups").get_by_role("button", name="Edit").click()
        self.page.keyboard.type("<image>\n")
        self.button("Download").click()
        expect(self.page.get_by_role("alert")).to_contain_text("breaks trainers")
        self.row("cups").get_by_role("button", name="Edit").click()
        self.page.get_by_label("Replies").fill("Three.")
        self.button("Done").click()
        self.download()
        self.open_report("--review", "review.jsonl")
        expect(self.row("cups")).to_contain_text("plain · by review")

    def test_the_scores_page_lists_every_mistake(self):
        base = {"bus": "red", "loo": "toilet", "hat": "black", "cups": "I can't tell."}
        tuned = {"bus": "I don't see a bus.", "loo": MARKUP, "hat": "He has no hat.", "cups": "I can't tell."}
        self.write("gold.jsonl", QUESTIONS[:4])
        for name, replies in [("base", base), ("tuned", tuned)]:
            self.write(
                f"{name}.jsonl", [{"question_id": id, "text": text, "confidence": 0.5} for id, text in replies.items()]
            )
        self.idkgen(
            "eval", "base.jsonl", "tuned.jsonl", "--gold", "gold.jsonl", "--html", "new/s.html", "--images", "my photos"
        )
        self.page.goto((self.dir / "new/s.html").as_uri())
        expect(self.page.locator("#main")).to_contain_text("Abstains when answerable")
        self.expect_count("1 to 3 of 3")
        for mistake, ids in [
            ("false abstention", ["bus"]),
            ("invented answer", ["hat"]),
            ("base right, tuned wrong", ["bus", "loo"]),
        ]:
            self.page.get_by_label("Mistake").select_option(mistake)
            expect(self.page.get_by_role("article")).to_have_count(len(ids))
            for id in ids:
                self.row(id).scroll_into_view_if_needed()
                expect(self.row(id).locator("img")).to_have_js_property("naturalWidth", 900)
        self.page.get_by_label("Search").fill("toilet")
        expect(self.page.get_by_role("article")).to_contain_text(MARKUP)
        expect(self.page.locator("polyline")).to_have_count(2)
        self.assert_fits_a_phone()


if __name__ == "__main__":
    unittest.main()
