"""How often the contagion test is right, in simulated worlds where the truth is known.

python -m benchmarks.contagion_calibration [--runs 200] [--only WORD] [--speed]
"""

import argparse
import time

import numpy as np

from benchmarks.contagion_worlds import World, simulate
from graphsvc.analysis.contagion import Study, headline
from graphsvc.analysis.contagion_details import details
from graphsvc.analysis.observations import observations

# Planted in anger alone, so the correction for six emotions costs what it would in use.
PLANTED = {"effect": (0.1, 0, 0, 0, 0, 0), "homophily": 0.06, "news": 0.04, "community": 0.04}
WORLDS = {
    "homophily only": World(homophily=0.12),
    "shared news only": World(news=0.1),
    "community shocks only": World(community=0.1),
    "circle shocks only": World(circle=0.12),
    "lasting personal moods only": World(mood=0.15),
    "planted 0.10, true labels": World(**PLANTED, flipped=0),
    "planted 0.10, noisy labels": World(**PLANTED),
    "planted 0.40, anger often read as disgust (600 users, 30 days)": World(
        600, 30, base=0.15, flipped=0, confused=0.7, effect=(0.4, 0, 0, 0, 0, 0)
    ),
    "near-permanent circle shocks (600 users, 30 days)": World(600, 30, circle=0.25, persistence=0.98),
    "shocks to tied pairs (600 users, 30 days)": World(600, 30, follows=1, pair=0.2),
    "hubs, moods and community shocks (600 users, 30 days)": World(
        600, 30, follows=3, to_hubs=0.7, mood=0.15, community=0.15, persistence=0.95
    ),
    "circle shocks, 8 days": World(days=8, circle=0.2, persistence=0.9),
    "circle shocks, 85% silent": World(silent=0.85, circle=0.2, persistence=0.9),
    "ties formed by shared mood (12 days)": World(days=12, follows=2, mood=0.25, mood_ties=True),
}


def calibrate(name: str, world: World, runs: int) -> str:
    """A table row. False alarms count runs with any false verdict; the rest describes anger."""
    results = [headline(Study(*simulate(world, seed)))["emotions"] for seed in range(runs)]
    truth = np.broadcast_to(world.effect, len(results[0]))
    spreads = np.array([[row["spreads"] is True for row in rows] for rows in results])
    anger = [rows[0] for rows in results]
    cells = [
        name,
        f"{spreads[:, truth == 0].any(1).mean():.1%}",
        f"{spreads[:, 0].mean():.1%}" if truth[0] else "",
        f"{np.mean([row['spreads'] is None for row in anger]):.1%}",
        f"{np.mean([row['naive']['effect'] for row in anger]):.3f}",
        f"{np.mean([row['effect'] for row in anger]):.3f}",
        f"{np.mean([row['low'] <= truth[0] <= row['high'] for row in anger]):.1%}",
    ]
    return f"| {' | '.join(cells)} |"


def speed() -> None:
    panel, ties = simulate(World(users=28_600, to_hubs=0.1, **PLANTED), seed=0)
    start = time.process_time()
    study = Study(panel, ties)
    headline(study)
    verdicts = time.process_time() - start
    details(study)
    observations(panel, study.graph)
    total = time.process_time() - start
    print(f"{len(panel.user):,} states: verdicts in {verdicts:.1f} CPU s, everything in {total:.1f} CPU s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--only", default="", help="only the worlds whose name holds this")
    parser.add_argument("--speed", action="store_true", help="time a million states instead")
    arguments = parser.parse_args()
    if arguments.speed:
        return speed()
    print("| world | false alarms | power | cannot tell | naive | controlled | coverage |")
    print("|---|---|---|---|---|---|---|")
    for name, world in WORLDS.items():
        if arguments.only in name:
            print(calibrate(name, world, arguments.runs), flush=True)


if __name__ == "__main__":
    main()
