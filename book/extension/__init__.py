"""What the site adds to Jupyter Book."""

from sphinx.application import Sphinx

from book.extension import assets, contents, notebooks, pages, repository, runtime


def setup(app: Sphinx) -> None:
    app.add_config_value("repository_address", "", "env")
    app.add_config_value("browser_files", {}, "html")
    app.connect("config-inited", repository.configure)
    app.connect("config-inited", contents.keep_existing_pages)
    app.connect("config-inited", notebooks.configure_execution)
    # A page depends on the package and on the figures' modules, which Sphinx does not track.
    app.connect("env-get-outdated", lambda app, env, *changes: list(env.found_docs))
    app.connect("source-read", notebooks.fold_cells)
    app.connect("builder-inited", assets.link)
    app.connect("html-page-context", pages.finish, priority=900)
    app.connect("build-finished", assets.write)
    app.connect("build-finished", runtime.write)
    app.connect("build-finished", repository.fill_in_notebooks)
