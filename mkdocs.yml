site_name: pvcore
site_description: Solar forecasts with honest intervals, and supply shared at least cost
use_directory_urls: false  # so that the built site opens from a folder

theme:
  name: readthedocs
  highlightjs: false  # it would be fetched from another site

extra_css: [manual.css]

nav:
  - Start: index.md
  - Solar plants:
      - commands.md
      - weather.md
      - plants.md
      - live.md
      - checks.md
      - audits.md
      - fleets.md
      - files.md
      - model-files.md
      - panel.md
  - Transport:
      - transport.md
      - allocate.md
      - cost-learning.md
  - Regressors:
      - regressors.md
      - ensembles.md
  - API reference:
      - api/pv.md
      - api/transport.md
      - api/learn.md
      - api/files.md
  - Background:
      - glossary.md
      - papers.md
      - benchmarks.md
      - data.md
      - architecture.md

validation:
  omitted_files: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            extensions: [scripts/own_defaults.py]
            docstring_style: numpy
            docstring_options:
              warn_missing_types: false
            inherited_members: true
            merge_init_into_class: true
            filters: ["!^_"]
            show_bases: false
            show_source: false
            show_root_heading: true
            heading_level: 3
