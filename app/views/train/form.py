"""The form that starts a job. All it makes is the arguments of ``fairtone train``."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from components.choices import go_to
from components.common import inform, plain, show_errors, warn
from components.corpus_picker import choose_corpus, open_entry, pick_entry
from components.corpus_splitting import offer_split
from components.page_parts import choice_columns
from components.work import start_job
from fairtone.corpus import files_stamp, library, list_corpora
from fairtone.jobs import Request, as_arguments, create_job, start_from
from fairtone.models import is_repaired, model_folders
from fairtone.report.training import brief, describe_device
from fairtone.tasks import TEXT
from fairtone.training import PlannedRun, Recipe, bundled_recipes, read_document, read_plan
from views.train.job_board import choose_job
from views.train.keeping import keep_form, restore_form
from views.train.settings import Form, change_settings

_RECIPE, _FILLED = "train_recipe", "train_filled"
_FIRST_RECIPE = "quick"
_TASK_TITLES = {"notes": "singing", "text": "speech", "classes": "classifier"}


def open_train_page(
    recipe: str, corpora: Sequence[str] = (), settings: Mapping[str, Any] | None = None
) -> None:
    """Go to the Train page with the form filled in. ``settings`` are by dotted key."""
    names = [library.add_manifest(path).name for path in corpora]
    if names:
        choose_corpus(names[0])
    # A new number gives every widget a new key, and so the value that is asked for here.
    restore_form()
    number = st.session_state.get(_FILLED, (0,))[0] + 1
    st.session_state[_FILLED] = number, recipe, names[1:], dict(settings or {})
    go_to("train")


def fill_in_form() -> Request | None:
    restore_form()
    number, filled_recipe, more, filled = st.session_state.get(_FILLED, (0, _FIRST_RECIPE, [], {}))
    places = choice_columns((1, 1, 1))
    titles = _recipe_titles()
    if filled_recipe not in titles:
        filled_recipe, more, filled = _FIRST_RECIPE, [], {}
    name = places[0].selectbox(
        "Recipe",
        titles,
        list(titles).index(filled_recipe),
        titles.__getitem__,
        key=f"{_RECIPE}_{number}",
        persist_state="session",
    )
    if name != filled_recipe:
        more, filled = [], {}
    recipe = _read_plan(name)[0].recipe
    form = Form(f"train_{number}_{name}", filled)
    st.caption(
        plain(f"The recipe as it comes: {recipe.description} Its settings are in the sidebar.")
    )
    with places[1]:
        entry = pick_entry("train")
    with places[2]:
        changes = _pick_start(form, recipe)
    news, common = st.container(), st.sidebar.container()
    extras = st.sidebar.container(horizontal=True, vertical_alignment="center")

    st.sidebar.button(
        "Reset the form",
        on_click=_reset,
        args=(number, name),
        type="tertiary",
        icon=":material/restart_alt:",
    )

    with extras.popover("Corpora", icon=":material/library_music:"):
        corpora, folder = _pick_corpora(form, recipe, entry, more)
    groupings: Sequence[str] = ()
    with news:
        if folder:
            changes["corpora_folder"] = folder
            inform(plain(f"It uses the recipe's own corpora in {folder}, not {entry.name}."))
        elif (corpus := open_entry(entry)) is None:
            return None
        else:
            groupings = corpus.groupings
            if entry.folder:
                offer_split(entry, corpus, "train")
    plan = _read_plan(name, corpora, as_arguments(changes))
    changes |= change_settings(form, plan, groupings, common, extras)
    keep_form(f"{_RECIPE}_{number}", _FILLED, prefix=form.name)
    return Request(name, corpora, as_arguments(changes))


def offer_start(request: Request) -> None:
    st.code(request.command, "bash", wrap_lines=True)
    plan = None
    with show_errors():
        plan = _checked_plan(request.command, _stamp(request.corpora), request)
        briefing = brief(plan)
        st.markdown(plain(briefing.summary))
        warn(briefing.warnings)
    row = st.container(horizontal=True, vertical_alignment="center")
    is_asked = row.button("Start", type="primary", icon=":material/play_arrow:", disabled=not plan)
    if not plan:
        return
    runs = "One run" if len(plan) == 1 else f"A sweep of {len(plan):,} runs"
    device = describe_device(plan[0].recipe.compute)
    row.markdown(f"{runs} on **{plain(device)}**. It goes on if you close this page or the app.")
    if is_asked:
        choose_job(start_job(request.command, partial(create_job, request)).id)
        st.rerun()


def _reset(number: int, recipe: str) -> None:
    st.session_state[_FILLED] = number + 1, recipe, [], {}


def _read_plan(
    name: str, corpora: Sequence[str] = (), settings: Sequence[str] = ()
) -> list[PlannedRun]:
    return _plan(name, corpora, settings, _stamp(corpora))


def _stamp(corpora: Sequence[str]) -> int:
    return files_stamp([*map(Path, corpora), *model_folders().values()])


# A sweep of thirty runs takes a second to read and check. Starting a job checks it anew.
@st.cache_resource(max_entries=16, show_spinner=False)
def _plan(
    name: str, corpora: Sequence[str], settings: Sequence[str], stamp: int
) -> list[PlannedRun]:
    return read_plan(name, corpora, settings)


@st.cache_resource(max_entries=16, show_spinner=False)
def _checked_plan(command: str, stamp: int, _request: Request) -> list[PlannedRun]:
    return _request.plan()


def _recipe_titles() -> dict[str, str]:
    titles = {}
    for name, path in bundled_recipes().items():
        task = read_document(path).get("task", "notes")
        titles[name] = f"{name} ({_TASK_TITLES.get(task, task)})"
    return {_FIRST_RECIPE: titles[_FIRST_RECIPE]} | titles


def _pick_start(form: Form, recipe: Recipe) -> dict[str, Any]:
    first = form.filled.get("init", recipe.init)
    trainable = [n for n, path in model_folders(recipe.task).items() if not is_repaired(path)]
    models = list(dict.fromkeys(["", *trainable, first or ""]))
    model = st.selectbox(
        "Start from",
        models,
        models.index(first or ""),
        lambda model: model or "A new model",
        help="A model to train further. It settles the shape of the network."
        + " Or type the Hugging Face name of a CTC recogniser." * (recipe.task == TEXT),
        accept_new_options=recipe.task == TEXT,
        **form.widget("init"),
    )
    return {} if (model or None) == recipe.init else start_from(model or None, recipe.task)


def _pick_corpora(
    form: Form, recipe: Recipe, entry: library.Entry, more: list[str]
) -> tuple[list[str], str]:
    """Return the manifests to train on, or else the folder that holds the recipe's own."""
    others = {other.name: other for other in list_corpora()}
    names = st.multiselect(
        "Further corpora", others, [name for name in more if name in others], **form.widget("more")
    )
    chosen = list(dict.fromkeys([entry, *(others[name] for name in names)]))
    folder = ""
    if not all(manifest.exists() for manifest in recipe.manifests):
        wanted = ", ".join(own.manifest for own in recipe.corpora)
        folder = st.text_input(
            "Or the folder that holds the recipe's own corpora", **form.widget("folder")
        )
        st.caption(plain(f"They are {wanted}."))
    if folder := library.typed_path(folder):
        return [], folder
    for each, own in zip(chosen, recipe.corpora, strict=False):
        splits = ", ".join(own.splits)
        st.caption(plain(f"{each.name} takes the place of {own.manifest}, for {splits}."))
    manifests = [each.manifest.resolve() for each in chosen]
    is_own = manifests == [manifest.resolve() for manifest in recipe.manifests]
    return [] if is_own else [str(each.manifest) for each in chosen], ""
