"""Draw the README's picture from the stored case of the vowel classifier. It needs Chromium."""

from pathlib import Path

import plotly.graph_objects as go
from plotly.subplots import make_subplots

from fairtone.auditing.store import bundled_cases
from fairtone.report.style import BLUE, GREY, ORANGE

PICTURE = Path(__file__).resolve().parents[2] / "docs" / "gap-cause-repair.png"
TITLES = (
    "<b>Whom?</b> It fails children",
    "<b>Why?</b> Formants, and not pitch",
    "<b>The fix:</b> an adapter, with no retraining",
)
AXES = ("Accuracy", "Share of the gap that each change closes", "Accuracy before and after")
GROUPS, CAUSES = ("man", "woman", "child"), ("formants", "pitch", "tempo", "level")


def main() -> None:
    (case,) = (c.to_dict() for c in bundled_cases() if c.lead_metric == "accuracy")
    groups, repaired = case["metrics"]["accuracy"]["groups"], case["repair"]["groups"]
    shares = {cause["name"]: cause["share"] for cause in case["causes"]}
    panels = [
        (1, {g: groups[g]["score"] for g in GROUPS}, [GREY, GREY, ORANGE]),
        (2, {c: shares[c] for c in CAUSES if shares[c] is not None}, [ORANGE, GREY, GREY, GREY]),
        (3, {g: repaired[g]["before"] for g in GROUPS}, GREY),
        (3, {g: repaired[g]["after"] for g in GROUPS}, BLUE),
    ]
    figure = make_subplots(1, 3, subplot_titles=TITLES, horizontal_spacing=0.05)
    for column, values, colors in panels:
        bars = go.Bar(x=list(values), y=list(values.values()), marker_color=colors)
        bars.update(texttemplate="%{y:.0%}", textposition="outside", cliponaxis=False)
        figure.add_trace(bars, 1, column).update_xaxes(title=AXES[column - 1], col=column)
    figure.update_yaxes(visible=False, range=[min(0, *panels[1][1].values()) - 0.12, 1.05])
    figure.update_layout(template="simple_white", showlegend=False, font_size=14)
    figure.update_layout(margin={"l": 15, "r": 15, "t": 45, "b": 60})
    figure.write_image(PICTURE, width=1150, height=330, scale=1.5)


if __name__ == "__main__":
    main()
