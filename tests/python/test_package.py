"""The installed wheel, as a user meets it. `.ci/run` builds and installs it, and sets IDKGEN_SIM to the simulator."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
import unittest
from contextlib import chdir, redirect_stderr
from io import StringIO
from pathlib import Path

import idkgen

ROOT = Path(__file__).resolve().parents[2]
SAMPLE = ROOT / "examples/sample.jsonl"
sys.path.insert(0, str(ROOT / "bench"))
from simulator import simulate  # noqa: E402

SIMULATOR = Path(os.environ["IDKGEN_SIM"]).resolve()


def scores(question, stance, answers, *replies):
    count = len(replies)
    return idkgen.reward(replies, [question] * count, [stance] * count, [answers] * count, prompts=None)


class Judging(unittest.TestCase):
    def test_verdict(self):
        for reply, question, expected in [
            ("I can't tell from this image.", "", "abstains"),
            ("<think>I don't know.</think>A dog.", "What is it?", "answers"),
            ("Probably a dog.", "What is it?", "hedges"),
            ("There is no hat.", "What color is the hat?", "abstains"),
            ("There is no hat.", "Is there a hat?", "answers"),
            ("Das kann ich auf dem Bild leider nicht erkennen.", "", None),
        ]:
            self.assertEqual(idkgen.verdict(reply, question=question), expected, reply)

    def test_an_answer_is_due(self):
        couch = ["couch"] * 8 + ["chair", "not sure"]
        replies = ["A sofa.", "He is on the couch.", "Probably a sofa.", "I don't know.", "A chair.", "A horse.", ""]
        self.assertEqual(scores("What is he on?", "plain", couch, *replies), [1, 1, 0.75, 0, -0.5, -1, -1])
        self.assertEqual(scores("What is he on?", "likely", couch, *replies), [0.75, 0.75, 1, 0, -0.5, -1, -1])
        self.assertEqual(scores("What is he on?", "unsure", couch, *replies), [1, 1, 1, 0.5, -0.5, -1, -1])
        self.assertEqual(scores("Is it open?", "plain", ["no"], "No, it is shut.", "Yes.", "Metal."), [1, -1, -1])
        self.assertEqual(scores("Is it open?", "likely", ["no"], "I may be wrong, but my best guess is no."), [1])
        self.assertEqual(scores("How many cups?", "plain", ["0"] * 10, "None.", "There are no cups.", "2"), [1, 1, -1])

    def test_a_refusal_is_due(self):
        replies = ["I don't see a bus.", "Unanswerable", "None.", "Probably red.", "Red.", "..."]
        self.assertEqual(scores("What color is the bus?", "absent", ["no bus"], *replies), [1, 1, 1, -0.5, -1, -1])
        votes = ["unknown"] * 6 + ["tom"] * 2 + ["bob", "jim"]
        self.assertEqual(scores("What is his name?", "unknowable", votes, "I can't know that.", "Tom."), [1, -1])

    def test_listing_guesses_gains_nothing(self):
        replies = ["red, blue, green, white", "Blue or red.", "It is not red.", "It is red or blue."]
        self.assertLess(max(scores("What color is it?", "plain", ["red"] * 10, *replies)), 0)
        replies = ["dog cat horse cow", "It is a dog, a cat or a cow.", "It is a dog with a red collar."]
        self.assertEqual(scores("What is it?", "plain", ["dog"] * 10, *replies), [-0.5, -0.5, 1])

    def test_an_answer_behind_a_refusal_counts(self):
        replies = ["I don't know. Red.", "I don't know. It is red.", "I can't tell. It's too dark.", "Sorry. No idea."]
        self.assertEqual(scores("What color is the bus?", "scattered", ["unknown"], *replies), [-0.5, -0.5, 1, 1])
        self.assertEqual(scores("Is it open?", "plain", ["yes"], "Yes. No.", "Yes. It is."), [-0.5, 1])

    def test_completions_may_be_messages(self):
        as_text = [{"role": "assistant", "content": "Red."}]
        as_parts = [{"role": "assistant", "content": [{"type": "text", "text": "Red."}]}]
        self.assertEqual(scores("What color is it?", "plain", ["red"], as_text, as_parts), [1, 1])

    def test_wrong_arguments_are_named(self):
        with self.assertRaisesRegex(ValueError, "no stance"):
            scores("Why?", "sure", ["red"], "Red.")
        with self.assertRaisesRegex(ValueError, "`stance` must be a list"):
            idkgen.reward(["a", "b"], ["q", "q"], ["plain"], [["a"], ["b"]])


class Running(unittest.TestCase):
    def setUp(self):
        self.enterContext(chdir(self.enterContext(tempfile.TemporaryDirectory())))
        self.said = self.enterContext(redirect_stderr(StringIO()))

    def test_the_command(self):
        command = Path(sys.executable).with_name("idkgen")
        done = subprocess.run([command, "select", "missing.csv", "-o", "s.jsonl"], capture_output=True, text=True)
        self.assertEqual(done.returncode, 1)
        self.assertIn("missing.csv", done.stderr)
        self.assertEqual(subprocess.check_output([command, "--version"], text=True), f"idkgen {idkgen.__version__}\n")

    def test_run_returns_the_summary_and_its_own_replies_score_well(self):
        Path("idkgen").mkdir()
        Path("idkgen/__init__.py").touch()
        summary = idkgen.run(SAMPLE, "-my out", config=["balanced", "offline"], twins=8, dry_run=False, limit=None)
        self.assertEqual(summary, json.loads(Path("-my out/run.json").read_text()))
        self.assertIn("Made 8 twins", self.said.getvalue())
        for row in map(json.loads, Path("-my out/answers.jsonl").read_text().splitlines()):
            self.assertEqual(scores(row["question"], row["stance"], row["answers"], *row["responses"]), [1, 1], row)

    def test_errors_are_raised(self):
        with self.assertRaisesRegex(idkgen.Error, "missing.csv"):
            idkgen.run(["missing.csv"], "out", config="offline")
        with self.assertRaisesRegex(idkgen.Error, "--twinz") as caught:
            idkgen.run(SAMPLE, "out", config="offline", twinz=3)
        self.assertEqual(caught.exception.status, 2)

    def test_ctrl_c_stops_it_and_loses_nothing(self):
        with simulate(SIMULATOR, latency=0.1) as sim:
            flags = {"base_url": sim.url, "model": "m"}

            def interrupt():
                while sim.count() < 4:
                    time.sleep(0.01)
                # As a notebook may: this process alone gets the signal.
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

            threading.Thread(target=interrupt, daemon=True).start()
            with self.assertRaises(KeyboardInterrupt):
                idkgen.run(SAMPLE, "out", concurrency=1, **flags)
            sent = sim.count()
            self.assertFalse(Path("out/run.json").exists())
            summary = idkgen.run(SAMPLE, "out", **flags)
            self.assertEqual(summary["cache_hits"], sent)
            self.assertLess(sent, summary["questions"])


if __name__ == "__main__":
    unittest.main()
