title: π0.5, taken apart
author: ""
copyright: ""
exclude_patterns: [".*", node_modules, build, runs]

execute:
  execute_notebooks: cache
  run_in_temp: true
  timeout: 600
  stderr_output: remove

parse:
  myst_enable_extensions: [dollarmath]

bibtex_bibfiles: [book/references.bib]

html:
  favicon: book/static/favicon.svg

sphinx:
  extra_extensions: [sphinx.ext.autodoc]
  local_extensions:
    book.commands: .
    book.extension: .
  recursive_update: true
  config:
    # Where the book lives: the Colab buttons and the notebooks' install cell follow from it.
    # Left empty, it is the git remote "origin".
    repository_address: ""

    # Files for the browser: a pattern, and the folder under _static that its matches are copied to.
    browser_files:
      book/static/*: .
      book/api.css: .
      pi05_mini/widgets/*.js: widgets
      pi05_mini/widgets/lib/*.js: widgets/lib
      pi05_mini/runtime/driver/*.js: runtime
      node_modules/onnxruntime-web/dist/ort.wasm.bundle.min.mjs: runtime
      node_modules/onnxruntime-web/dist/ort-wasm-simd-threaded.wasm: runtime
      node_modules/@huggingface/tokenizers/dist/tokenizers.min.mjs: runtime
      node_modules/minisearch/dist/es/index.js: minisearch
      node_modules/katex/dist/katex.min.css: katex
      node_modules/katex/dist/fonts/*.woff2: katex/fonts
      node_modules/plotly.js-cartesian-dist-min/plotly-cartesian.min.js: plotly
      node_modules/@fontsource-variable/*/files/*-latin-wght-*.woff2: fonts
      node_modules/@fontsource-variable/*/files/*-greek-wght-normal.woff2: fonts

    # The appendix. Docstrings mark code with single backticks.
    add_module_names: false
    autodoc_member_order: bysource
    autodoc_preserve_defaults: true
    autodoc_typehints: none
    bibtex_default_style: unsrt
    default_role: literal
    html_css_files: [api.css]
    toc_object_entries: false

    language: en
    templates_path: [book/templates]
    myst_heading_anchors: 3
    nb_execution_raise_on_error: true
    nb_execution_show_tb: true
    nb_merge_streams: true
    nb_mime_priority_overrides:
      - [html, application/vnd.jupyter.widget-view+json, null]
    suppress_warnings: [myst.domains, mystnb.unknown_mime_type]
    html_show_copyright: false
    html_context:
      default_mode: auto
    html_theme_options:
      navbar_persistent: []
      use_fullscreen_button: false
      navigation_with_keys: false
      footer_content_items: [licence.html]
      pygments_light_style: a11y-high-contrast-light
      pygments_dark_style: a11y-high-contrast-dark
