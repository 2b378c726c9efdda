"""All that can be checked before a cluster starts, and the plan that follows from it."""

from dataclasses import dataclass, replace

from miner.pipeline import units
from miner.pipeline.columns import output_name
from miner.pipeline.ledger import Ledger, now
from miner.pipeline.listing import list_inputs
from miner.pipeline.output import OutputFolder
from miner.pipeline.plan import Plan
from miner.pipeline.progress import say
from miner.pipeline.record import RunRecord, find_record
from miner.pipeline.request import Request, versions
from miner.pipeline.survey import Corpus, survey_inputs


@dataclass
class Preparation:
    """`plan` is the saved one that this run continues, or a fresh one with no units yet."""

    request: Request
    folder: OutputFolder
    corpus: Corpus
    plan: Plan
    record: RunRecord

    @property
    def plan_stands(self) -> bool:
        return bool(self.plan.units) and self.plan.files == self.corpus.files

    @property
    def is_finished(self) -> bool:
        finished = sum(stop - start for start, stop in self.record.finished)
        return self.plan_stands and finished == len(self.plan.units)

    def open_ledger(self, encoder_on_cpu: bool, unit_bytes: int | None) -> Ledger:
        """Save the plan if it has changed, and clear away the output that it replaces."""
        plan, files = self.plan, self.corpus.files
        if not self.plan_stands:
            new = {s: v for s, v in self.corpus.surveys.items() if plan.files.get(s) != files[s]}
            unit_bytes = unit_bytes or units.unit_bytes(units.text_bytes(new), encoder_on_cpu)
            plan = plan.revised(files, units.cut_units(new, unit_bytes))
            self.folder.save_plan(plan)
        self.folder.sweep(plan)
        # The files as just listed: those of a saved plan lack their credentials.
        return Ledger(self.folder, replace(plan, files=files), self.record)


def prepare(request: Request, folder: OutputFolder, overwrite: bool) -> Preparation:
    """Writes nothing. Raises MinerError if the run cannot work, or would mix with an old one."""
    listing = list_inputs(request.inputs, folder.url)
    saved = folder.read_plan()
    if saved is None:
        folder.check_free()
    continued = None if overwrite else saved
    recipe = request.recipe()
    if continued:
        continued.check_recipe(recipe, folder.name)
    planned = continued.files if continued else {}
    corpus = survey_inputs(listing.files, request.columns, request.limit, planned)
    kept = corpus.kept_types(request.columns, continued.kept if continued else {})

    plan = continued or Plan(recipe, kept)
    if saved and not continued:
        plan = replace(plan, version=saved.version, earlier_tags=(*saved.earlier_tags, saved.tag))
    record = _record(request, plan, find_record(folder.url) if continued else None)
    if continued:
        damaged = Ledger(folder, continued, record).record.counts.damaged
        continued.check_inputs(corpus.files, kept, damaged, folder.name)
    for note in listing.notes + corpus.notes() + request.settings.notes():
        say(note)
    record.failures = sorted(corpus.failures.values())
    return Preparation(request, folder, corpus, plan, record)


def _record(request: Request, plan: Plan, earlier: RunRecord | None) -> RunRecord:
    if earlier and earlier.tag == plan.tag:
        return replace(earlier, options=request.options(), versions=versions())
    kept = {name: output_name(name) for name in request.columns.keep}
    models = request.settings.fingerprints()
    record = RunRecord(plan.tag, request.options(), versions(), models, kept, now())
    return replace(record, sense_inventories=request.settings.sense_inventories())
