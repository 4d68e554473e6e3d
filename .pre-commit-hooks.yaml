# The whole repository is checked, since a changed patch or base bears on files that did not change.
- id: karpenter-budgets-lint
  name: Check Karpenter's disruption budgets
  description: Finds NodePool budgets that will not do what they seem to.
  language: golang
  entry: kubectl-karpenter_budgets lint -R -f .
  files: '(?i)\.(ya?ml|json|tf|tftpl|tpl)$'
  pass_filenames: false
- id: karpenter-budgets-lint-installed
  name: Check Karpenter's disruption budgets
  description: The same check, by the plugin that is already on the PATH.
  language: system
  entry: kubectl-karpenter_budgets lint -R -f .
  files: '(?i)\.(ya?ml|json|tf|tftpl|tpl)$'
  pass_filenames: false
