"""What the report's trial viewer says about a bandit trial: the choice, the outcomes, the dwell."""

import math

from gazebias.analysis.report.viewer import TrialCaption, TrialView
from gazebias.sessions.storage.records import Drawn, Episode, Flip, SessionInfo

SIDES = ("left", "right")
LABEL_HEIGHT_PX = 34


def _caption(info: SessionInfo, episode: Episode) -> TrialCaption:
    choice = (episode.result or {})["choice"]
    verb = "Had to take" if episode.plan.get("forced") else "Chose"
    note = f"{verb} {choice}. A reward was {info.cell.reward_colour}."
    if not info.has_gaze:
        return TrialCaption(f"{note} No tracker was used.")
    dwells = {side: episode.measures[f"{side}_dwell"] for side in SIDES}
    shares = [f"{share:.0%} {side}" for side, share in dwells.items() if share is not None]
    if not shares:
        return TrialCaption(f"{note} Gaze was lost, so dwell is missing.", fault="gaze lost")
    return TrialCaption(
        f"{note} Dwell, in fixations while the outcomes showed: {', '.join(shares)}."
    )


def _labels(info: SessionInfo, episode: Episode, flip: Flip) -> list[Drawn]:
    """Mark the chosen symbol above its box, and say below each box what its colour meant."""
    choice = (episode.result or {}).get("choice")
    symbols = [thing for thing in flip.drawn if thing.kind == "symbol"]
    if choice not in SIDES or flip.phase == "choice" or not symbols:
        return []
    symbols.sort(key=lambda symbol: symbol.x_px)
    offset_px = info.study.bandit.box_height_px / 2 + LABEL_HEIGHT_PX
    box_centres = [(thing.x_px, thing.y_px) for thing in flip.drawn if thing.kind == "box"]
    labels = []
    for side, symbol, reward in zip(SIDES, symbols, episode.plan["rewards"], strict=True):
        label = symbol._replace(kind="label", height_px=LABEL_HEIGHT_PX)
        if side == choice:
            word = "forced" if episode.plan.get("forced") else "chosen"
            labels.append(label._replace(y_px=symbol.y_px - offset_px, value=word))
        symbol_centre = symbol.x_px, symbol.y_px
        if any(math.dist(centre, symbol_centre) < LABEL_HEIGHT_PX for centre in box_centres):
            outcome = "rewarded" if reward else "unrewarded"
            labels.append(label._replace(y_px=symbol.y_px + offset_px, value=outcome))
    return labels


BANDIT_VIEW = TrialView(measured_phases=("outcomes", "reveal"), caption=_caption, labels=_labels)
