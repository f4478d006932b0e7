"""One run of `seadet radar evaluate`: which detectors, on which windows, split how."""

import tempfile
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from seadet_ros.errors import InputError
from seadet_ros.evaluation.radar_comparison import SPLITS, Key, Learner, Outcome, Scorer, compare
from seadet_ros.evaluation.radar_scores import detect_with
from seadet_ros.evaluation.radar_windows import WindowTable, tabulate
from seadet_ros.inference.models import Model
from seadet_ros.progress import OnProgress
from seadet_ros.radar.coherent.calibration import HIGHEST_PFA, windows_needed
from seadet_ros.radar.coherent.classifier import ClassifierSettings, calibrations
from seadet_ros.radar.coherent.encoder import EncoderSettings
from seadet_ros.radar.coherent.encodings import ENCODINGS
from seadet_ros.radar.coherent.recipe import RadarRecipe
from seadet_ros.radar.coherent.scoring import score_images
from seadet_ros.recordings.iq import Recording
from seadet_ros.recordings.radar_labels import LabelledRecording
from seadet_ros.settings.declaring import Settings, setting


@dataclass(frozen=True)
class Study(Settings):
    models: tuple[str, ...] = setting((ClassifierSettings.radar_model,), "Model names or files.")
    split: str = setting("time", "How test windows are kept apart.", choices=tuple(SPLITS))
    pfa: float = setting(
        ClassifierSettings.pfa, "The false-alarm rate to set.", within=(1e-9, HIGHEST_PFA)
    )
    dwell_pulses: int = setting(EncoderSettings.dwell_pulses, "A window's length.")
    hop_pulses: int = setting(100, "The pulses from one window to the next.", within=(1, 1e6))
    integrate: int = setting(1, "How many consecutive windows are averaged.", within=(1, 100))
    train_steps: int = setting(
        0, "If not 0, train each model's architecture from scratch.", within=(0, 1e8)
    )

    def run(
        self, recordings: Iterable[LabelledRecording], on_progress: OnProgress
    ) -> list[Outcome]:
        if self.train_steps and (self.integrate > 1 or self.dwell_pulses != 1024):
            raise InputError("training anew needs single windows of 1024 pulses")
        models = {name: Model(name, "radar") for name in self.models}
        for name, model in models.items():
            if self.dwell_pulses not in ENCODINGS[model.card["encoding"]].dwells:
                raise InputError(f"{name} does not serve a dwell of {self.dwell_pulses} pulses")
        stored = self._stored(models, "calibration")
        with_memory = {}
        for name, threshold in self._stored(models, "sequence_calibration").items():
            label = f"{name}, with memory"
            stored[label] = threshold
            with_memory[label] = partial(self._with_memory, models[name])
        parts: dict[Key, list[WindowTable]] = defaultdict(list)
        for each in recordings:
            parts[each.name, each.polarisation].append(
                tabulate(
                    each,
                    models,
                    self.dwell_pulses,
                    self.hop_pulses,
                    self.integrate,
                    bool(self.train_steps),
                    on_progress,
                    with_memory,
                )
            )
        if not parts:
            raise InputError(
                "no file is labelled: keep IPIX's file names, or end names in _target or _clutter"
            )
        learners: dict[str, Learner] = {
            f"{name}, trained here": partial(self._train_anew, model, on_progress)
            for name, model in models.items()
            if self.train_steps
        }
        tables = {key: WindowTable.joined(tables) for key, tables in parts.items()}
        return list(compare(tables, self.split, self.pfa, stored, learners))

    def _stored(self, models: dict[str, Model], kind: str) -> dict[str, tuple[float, int]]:
        """The models' own thresholds from this kind of calibration, where they apply to this study."""
        stored = {}
        for name, model in models.items():
            calibration = calibrations(model.card, kind).get(self.dwell_pulses)
            if (
                self.integrate == 1
                and calibration
                and calibration.windows >= windows_needed(self.pfa)
            ):
                stored[name] = calibration.threshold(self.pfa), calibration.windows
        return stored

    def _with_memory(self, model: Model, recording: Recording) -> np.ndarray:
        encoding = EncoderSettings(dwell_pulses=self.dwell_pulses)
        classifying = ClassifierSettings(pfa=self.pfa, adapt_threshold=False)
        windows = detect_with(model, recording, encoding, classifying, self.hop_pulses)
        return np.reshape([cells.scores for cells in windows], (-1, recording.cells))

    def _train_anew(
        self, like: Model, on_progress: OnProgress, known: WindowTable, rows: np.ndarray
    ) -> Scorer:
        from seadet_ros.training.radar import train_radar

        design = {
            key: value
            for key, value in like.card["origin"].items()
            if key in RadarRecipe.parameters()
        }
        recipe = replace(RadarRecipe(**design), steps=self.train_steps, recorded_share=1.0)
        clutter, targets = (
            list(known.windows[rows & which]) for which in (~known.is_target, known.is_target)
        )
        scratch = tempfile.TemporaryDirectory()
        path = Path(scratch.name, "model.onnx")
        train_radar(
            recipe,
            clutter,
            targets,
            path.with_suffix(".pt"),
            path,
            lambda step: on_progress(step, recipe.steps),
        )
        model, encoding = Model(str(path), "radar"), ENCODINGS[recipe.encoding]
        with scratch:
            model.run(encoding.encode(known.windows[:1]))  # Compiled before its file goes.
        return lambda table, rows: score_images(model.run, encoding.encode(table.windows[rows]))[0]
