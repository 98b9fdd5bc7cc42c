"""Six questions, each with a related one, and how the corpus references answer them. All are model-written."""

import csv
import math
import random
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CORPUS = Path(__file__).parents[1] / "corpus"
WILD_TYPE = "ATGGCTAGCAAAGGAGAAGAACTTTTCACTGGAGTTGTCCCAATTCTTGTTGAATTAGATGGTGATGTTAATGGGCAC"
Load = Callable[[str], Any]


@dataclass(frozen=True)
class Question:
    name: str
    text: str
    reference: Callable[[Load], dict[str, float]]


def _write(path: Path, header: str, rows: list[list[object]]) -> None:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header.split(), *rows])


def _read(name: str) -> list[dict[str, str]]:
    with open(name, newline="") as file:
        return list(csv.DictReader(file))


def lay_out(folder: Path) -> None:
    """The files that the questions name. Only `random()` is used, whose sequence Python promises to keep."""
    for task in ("score_translations", "transit_model_residuals"):
        shutil.copytree(CORPUS / task / "data", folder, dirs_exist_ok=True)
    draw = random.Random(8).random
    for name, drift in (("aquifer.csv", -0.02), ("nitrate.csv", 0.012)):
        wells = [(round(100 * draw(), 1), round(100 * draw(), 1)) for _ in range(12)]
        rows: list[list[object]] = [
            [step, x, y, round(20 + x / 25 - y / 40 + math.sin(step * math.pi / 2) + drift * step + draw(), 3)]
            for step in range(24)
            for x, y in wells
        ]
        _write(folder / name, "quarter x y value", rows)
    for name, effect in (("cohort.csv", 0.15), ("validation.csv", 0.08)):
        rows = []
        for _ in range(60):
            rate, age = 0.2 * draw(), 30 + int(40 * draw())
            changed = ("ACGT"[int(4 * draw())] * int(3 * draw()) if draw() < rate else base for base in WILD_TYPE)
            days = -math.log(draw()) * 900 / math.exp(effect * 60 * rate + 0.02 * (age - 50))
            rows.append([age, round(min(days, 700), 1), int(days < 700), "".join(changed)])
        _write(folder / name, "age days relapsed sequence", rows)


def _translations(hypotheses: str, *references: str) -> Callable[[Load], dict[str, float]]:
    return lambda load: {"bleu": load("score_translations")(hypotheses, list(references), "13a", False, 0)["bleu"]}


def _film(*arguments: object) -> Callable[[Load], dict[str, float]]:
    return lambda load: {
        key: load("thin_film_reflectance")(*arguments)[key] for key in ("reflectance", "transmittance")
    }


def _transit(file: str, orbit: list[float], law: str, coefficients: list[float]) -> Callable[[Load], dict[str, float]]:
    keys = ("t0", "period", "radius_ratio", "a_over_rstar", "inclination_deg", "eccentricity", "omega_deg")
    named = dict(zip(keys, orbit, strict=True))
    return lambda load: {
        "chi_squared": load("transit_model_residuals")(file, named, law, coefficients, 1, 0.0, "out.csv")["chi_squared"]
    }


def _coalescent(size: int, length: int, first: int, second: int) -> Callable[[Load], dict[str, float]]:
    def answer(load: Load) -> dict[str, float]:
        simulate = load("simulate_population_diversity")
        found = simulate(size, 10_000, 0.0, length, 1e-8, 2e-8, "hudson", first, second, "out.vcf")
        return {"sites": found["n_sites"], "diversity": found["nucleotide_diversity"]}

    return answer


def _kriged_trend(file: str, model: str, target: list[float]) -> Callable[[Load], dict[str, float]]:
    def answer(load: Load) -> dict[str, float]:
        krige, series = load("krige_field_samples"), []
        for step in range(24):
            rows: list[list[object]] = [[r["x"], r["y"], r["value"]] for r in _read(file) if int(r["quarter"]) == step]
            _write(Path(f"step{step}.csv"), "x y value", rows)
            series += krige(f"step{step}.csv", "value", model, 2.0, 60.0, 0.1, 1.0, 0.0, [target], "out.png")[
                "estimates"
            ]
        found = load("seasonal_trend_test")(series, 4, 0.05)
        return {"p_value": found["p_value"], "slope": found["slope"]}

    return answer


def _distance_hazard(file: str, *others: str) -> Callable[[Load], dict[str, float]]:
    def answer(load: Load) -> dict[str, float]:
        align = load("approximate_sequence_match")
        rows = [
            [row["age"], row["days"], row["relapsed"], align(row["sequence"], WILD_TYPE, "NW", -1, [])["edit_distance"]]
            for row in _read(file)
        ]
        _write(Path(f"with-{file}"), "age days relapsed distance", rows)
        found = load("cox_hazard_ratios")(f"with-{file}", "days", "relapsed", ["distance", *others], [], 0.0, "out.csv")
        return {"hazard_ratio": found["hazard_ratios"]["distance"], "p_value": found["p_values"]["distance"]}

    return answer


PAIRS = [
    (
        Question(
            "kriged trend (two tools)",
            "aquifer.csv has quarterly water levels in wells. Estimate the level at x=40, y=55 for each quarter by "
            "ordinary kriging (spherical variogram, total sill 2, range 60, nugget 0.1). Does that series have a trend, "
            "by the seasonal Mann-Kendall test? Answer with `p_value` and the seasonal Sen `slope` per year.",
            _kriged_trend("aquifer.csv", "spherical", [40.0, 55.0]),
        ),
        Question(
            "kriged trend, related",
            "Is nitrate rising under the farm at x=70, y=20? nitrate.csv has quarterly samples. Krige each quarter there "
            "(ordinary; spherical variogram, total sill 2, range 60, nugget 0.1), then apply the seasonal Mann-Kendall "
            "test. Answer with `p_value` and the seasonal Sen `slope` per year.",
            _kriged_trend("nitrate.csv", "spherical", [70.0, 20.0]),
        ),
    ),
    (
        Question(
            "mutations and relapse (two tools)",
            f"cohort.csv has each patient's viral sequence. Take its global edit distance to the wild type {WILD_TYPE}. "
            "In a Cox model of relapse on that distance and age, what is the hazard ratio per edit? Answer with "
            "`hazard_ratio` and its `p_value`.",
            _distance_hazard("cohort.csv", "age"),
        ),
        Question(
            "mutations and relapse, related",
            f"In validation.csv, does the number of edits between a patient's sequence and {WILD_TYPE} predict time to "
            "relapse, in a proportional hazards model with no other covariate? Answer with the `hazard_ratio` per edit "
            "and its `p_value`.",
            _distance_hazard("validation.csv"),
        ),
    ),
    (
        Question(
            "translation quality",
            "What is the standard corpus BLEU, as reported at WMT (13a tokens, cased, 0 to 100), of the translations in "
            "news_hyp.txt against news_ref.txt? Answer with `bleu`.",
            _translations("news_hyp.txt", "news_ref.txt"),
        ),
        Question(
            "translation quality, related",
            "Score my system's output multi_hyp.txt against both multi_ref_a.txt and multi_ref_b.txt, with the usual "
            "cased corpus BLEU. Answer with `bleu`.",
            _translations("multi_hyp.txt", "multi_ref_a.txt", "multi_ref_b.txt"),
        ),
    ),
    (
        Question(
            "coating",
            "Glass (n=1.52) is coated with 120 nm of n=2.1 and, on top, 95 nm of n=1.38. s-polarised light of 550 nm "
            "arrives from air at 20 degrees. Answer with the fractions `reflectance` and `transmittance`.",
            _film("s", [1.0, 1.38, 2.1, 1.52], [0.0] * 4, [95.0, 120.0], 20.0, 550.0),
        ),
        Question(
            "coating, related",
            "In a plasmon sensor, p-polarised 633 nm light in a prism (n=1.515) meets 48 nm of gold (0.18+3.4i) at 70 "
            "degrees, with water (1.33) behind. Answer with the fractions `reflectance` and `transmittance`.",
            _film("p", [1.515, 0.18, 1.33], [0.0, 3.4, 0.0], [48.0], 70.0, 633.0),
        ),
    ),
    (
        Question(
            "transit fit",
            "How well does a planet's transit fit the light curve in hot_jupiter.csv, with mid-transit at 0, a period "
            "of 3.5 days, Rp/R* 0.1, a/R* 8.8, inclination 87.5 degrees, a circular orbit and quadratic limb darkening "
            "(0.4, 0.25)? Answer with `chi_squared`.",
            _transit("hot_jupiter.csv", [0.0, 3.5, 0.1, 8.8, 87.5, 0.0, 90.0], "quadratic", [0.4, 0.25]),
        ),
        Question(
            "transit fit, related",
            "Compare grazing.csv with the dimming expected of a planet of 0.11 stellar radii on a circular 2.2-day orbit at "
            "6 stellar radii, inclined 80.4 degrees and centred on time 10, for quadratic limb darkening (0.3, 0.2). "
            "Answer with `chi_squared`.",
            _transit("grazing.csv", [10.0, 2.2, 0.11, 6.0, 80.4, 0.0, 90.0], "quadratic", [0.3, 0.2]),
        ),
    ),
    (
        Question(
            "coalescent",
            "Simulate the ancestry of 10 diploid individuals with msprime's standard coalescent (constant size 10000, "
            "100000 bp, recombination 1e-8, seed 7), then add JC69 mutations (rate 2e-8, seed 11). Answer with the "
            "number of `sites` and the nucleotide `diversity` per base.",
            _coalescent(10, 100_000, 7, 11),
        ),
        Question(
            "coalescent, related",
            "For 25 diploids from a constant population of 10000, over 50000 bp with recombination 1e-8 and JC69 "
            "mutation 2e-8, what does msprime give with ancestry seed 3 and mutation seed 4? Answer with the number of "
            "`sites` and the nucleotide `diversity` per base.",
            _coalescent(25, 50_000, 3, 4),
        ),
    ),
]
