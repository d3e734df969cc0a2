site_name: tweetlang
site_description: Learn a language classifier from the often wrong language field of posts
strict: true

theme:
  name: readthedocs
  highlightjs: false  # It would be fetched from another host.

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - tables
  - toc: {permalink: true}
  - mdx_truly_sane_lists  # Lists nest at two spaces, as they do on GitHub.
  - pymdownx.superfences

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            show_root_heading: true
            show_source: false
            members_order: source

nav:
  - index.md
  - Tutorial: tutorial.md
  - How-to guides:
      - notebook.md
      - mastodon.md
      - judges.md
      - teaching.md
      - reviewing.md
      - comparing.md
      - pinning.md
      - filtering.md
      - audit.md
      - mixed.md
      - engines.md
      - cluster.md
  - Reference:
      - sweeps.md
      - reading.md
      - classifier.md
      - api.md
      - languages.md
      - glossary.md
      - changelog.md
  - Method:
      - method.md
      - accuracy.md
      - speed.md
      - kelcey-2011.md
      - architecture.md
