name: Trial monitoring report
description: >
  Flow, balance, estimate, diagnostics and methods of a saved plgpdesign trial.
create_dir: false
