"""Mining a corpus on Ray: list the inputs, plan units, deal them to actors, commit each once.

`job` is the entry. Only `cluster`, `nodes`, `pool` and `dealer` import Ray, so `record` and
`sources` are cheap to use for reading a finished run.
"""
