local(envir = new.env(parent = baseenv()), {
  # The R half of the bridge; values.py describes the format. Nothing that the authors define can mask a name here.
  world <- globalenv()
  target <- NULL
  # Compiling the bridge in each fork would take longer than running it. The authors' code is compiled as usual.
  jit <- compiler::enableJIT(0)
  theirs <- function(expression, scope) {
    compiler::enableJIT(jit)
    on.exit(jit <<- compiler::enableJIT(0))
    eval(expression, scope)
  }
  loading <- character()  # the files that are being loaded, innermost first
  loaded <- character()
  failures <- list()
  ever_failed <- character()  # also those that pass when their file is loaded again
  supplied <- list()  # the files that were loaded for a function that the code takes for granted
  absent <- character()  # the packages that the code attaches as it loads, and that are not installed
  moved <- list()  # the sourced files that were found elsewhere than the code says

  read_counts <- function(con, n) readBin(con, "integer", n, 4)
  read_texts <- function(con, n) {
    sizes <- read_counts(con, n)
    texts <- vapply(sizes, function(size) if (size < 0) NA_character_ else rawToChar(readBin(con, "raw", size)), "")
    Encoding(texts) <- "UTF-8"
    texts
  }
  read_node <- function(con) {
    kind <- read_texts(con, 1)
    shape <- read_counts(con, read_counts(con, 1))
    n <- prod(shape)
    x <- switch(kind, null = NULL, text = read_texts(con, n), list = lapply(seq_len(n), function(i) read_node(con)),
      int32 = read_counts(con, n), readBin(con, c(float64 = "double", complex128 = "complex", uint8 = "raw")[[kind]], n))
    for (i in seq_len(read_counts(con, 1))) {
      name <- read_texts(con, 1)
      value <- read_node(con)
      if (name == "type") x <- as.logical(x) else attr(x, name) <- value
    }
    if (length(shape) > 1) dim(x) <- shape
    x
  }

  write_counts <- function(con, counts) writeBin(as.integer(counts), con, 4)
  write_texts <- function(con, texts) {
    absent <- is.na(texts)
    bytes <- lapply(enc2utf8(texts[!absent]), charToRaw)
    write_counts(con, replace(rep(-1L, length(texts)), !absent, lengths(bytes)))
    writeBin(as.raw(unlist(bytes)), con)
  }
  # A value in the forms that cross. A fitted model keeps a mark in place of its functions, which are not its result.
  simplified <- function(x, where, in_model) {
    if (isS4(x) && methods::is(x, "Matrix")) return(as.matrix(x))
    if (typeof(x) == "S4") {
      slots <- attributes(x)[methods::slotNames(class(x))]
      return(structure(lapply(slots, function(s) if (identical(s, as.name("\001NULL\001"))) NULL else s), class = "S4"))
    }
    if (is.language(x)) return(paste(deparse(x, 500L), collapse = "\n"))
    if (!is.null(x) && !is.atomic(x) && !is.list(x)) {
      if (in_model) return(paste0("<R ", class(x)[1], ">"))
      stop("`", where, "` is an R ", class(x)[1], ", which cannot cross to Python.", call. = FALSE)
    }
    if (inherits(x, "POSIXlt")) return(as.POSIXct(x))
    if (inherits(x, "dist")) return(as.matrix(x))
    if (inherits(x, "difftime")) return(list(value = as.numeric(x), units = units(x)))
    if (is.data.frame(x) && !all(vapply(x, function(column) is.null(dim(column)), NA))) {
      parts <- lapply(x, function(column) if (is.null(dim(column))) I(column) else column)
      return(do.call(data.frame, c(parts, check.names = FALSE, stringsAsFactors = FALSE)))
    }
    if (is.pairlist(x) && !is.null(x)) as.list(x) else x
  }
  write_node <- function(con, x, where = "result", in_model = FALSE) {
    x <- simplified(x, where, in_model)
    bare <- if (is.null(x)) NULL else `attributes<-`(unclass(x), NULL)
    kinds <- c(`NULL` = "null", character = "text", list = "list", logical = "int32", integer = "int32",
               double = "float64", complex = "complex128", raw = "uint8")
    kind <- if (inherits(x, "integer64")) "int64" else kinds[[typeof(bare)]]
    shape <- if (is.null(attr(x, "dim"))) length(bare) else attr(x, "dim")
    write_texts(con, kind)
    write_counts(con, c(length(shape), shape))
    names <- attr(x, "names")
    if (kind == "text") write_texts(con, bare)
    else if (kind == "list") for (i in seq_along(bare)) {
      inner <- if (isTRUE(nzchar(names[i]))) paste0(where, "$", names[i]) else paste0(where, "[[", i, "]]")
      write_node(con, bare[[i]], inner, in_model || (is.object(x) && !is.data.frame(x)))
    }
    else if (kind != "null") writeBin(if (kind == "int32") as.integer(bare) else bare, con)
    kept <- list(names = unname(names), class = oldClass(x), levels = if (is.factor(x)) levels(x),
      dimnames = unname(attr(x, "dimnames")), row.names = attr(x, "row.names"), type = if (is.logical(bare)) "logical")
    kept <- Filter(Negate(is.null), kept)
    write_counts(con, length(kept))
    for (name in names(kept)) {
      write_texts(con, name)
      write_node(con, kept[[name]])
    }
  }

  # Authors write a path from the repository's folder, from the script's own, or from their own machine.
  located <- function(path) {
    near <- c(path, file.path(c(dirname(loading), target$root, dirname(file.path(target$root, target$file))), path))
    if (any(file.exists(near))) return(near[file.exists(near)][1])
    files <- list.files(target$root, recursive = TRUE)
    parts <- strsplit(tolower(path), "[/\\\\]+")[[1]]
    for (i in seq_along(parts)) {
      found <- files[endsWith(paste0("/", tolower(files)), paste(c("", parts[i:length(parts)]), collapse = "/"))]
      if (length(found) == 1) {
        if (length(loading)) moved[[path]] <<- found
        return(file.path(target$root, found))
      }
    }
    path
  }
  assigned <- function(e, arrows = c("<-", "=", "<<-", "for")) {
    if (!is.call(e) || identical(e[[1]], quote(`function`))) return(character())
    head <- if (is.name(e[[1]])) as.character(e[[1]]) else ""
    found <- unlist(lapply(as.list(e)[-1], assigned, arrows))
    if (head %in% arrows) {
      left <- e[[2]]
      while (is.call(left)) left <- left[[2]]
      return(c(as.character(left), found))
    }
    own <- nzchar(head) && length(arrows) > 1 && exists(head, world, inherits = FALSE) && !bindingIsActive(head, world)
    c(found, if (own && is.function(world[[head]])) assigned(body(world[[head]]), "<<-"))
  }
  # What a failed statement would have set must not be read as if it had run.
  spoil <- function(name, why) {
    force(why)
    if (exists(name, world, inherits = FALSE)) rm(list = name, envir = world)
    makeActiveBinding(name, function(value) {
      if (missing(value)) stop("`", name, "` has no value, since ", why, call. = FALSE)
      rm(list = name, envir = world)
      assign(name, value, world)
    }, world)
  }
  load_file <- function(path) {
    path <- normalizePath(path, mustWork = TRUE)
    name <- sub(paste0(normalizePath(target$root), "/"), "", path, fixed = TRUE)
    lines <- readLines(path, warn = FALSE)
    lines <- if (all(validUTF8(lines))) sub("^\ufeff", "", lines) else iconv(lines, "latin1", "UTF-8")
    statements <- parse(text = lines, srcfile = srcfilecopy(name, lines), keep.source = TRUE)
    assign("ofile", path, sys.frame(1))  # where scripts look for their own path
    loading <<- c(path, loading)
    loaded <<- c(loaded, name)
    failures <<- failures[!startsWith(as.character(names(failures)), paste0(name, ":"))]
    on.exit(loading <<- loading[-1])
    for (i in seq_along(statements)) {
      statement <- statements[[i]]
      place <- paste0(name, ":", attr(statements, "srcref")[[i]][1])
      drawn <- exists(".Random.seed", world, inherits = FALSE)
      tryCatch(if (length(loading) > 1) eval(statement, world) else theirs(statement, world), error = function(error) {
        said <- conditionMessage(error)
        # A missing package can be installed, so it is never passed over.
        if (grepl("no package called|namespace load failed|could not be loaded", said)) stop(error)
        ever_failed <<- union(ever_failed, place)
        if (!is.null(target$failing) && !place %in% target$failing) stop(place, ": ", said, call. = FALSE)
        failures[[place]] <<- said
        for (variable in unique(assigned(statement))) spoil(variable, paste0(place, " failed: ", said))
      })
      # Some packages draw a number as they load, which must not fix the numbers of every call.
      used <- all.names(statement)
      if (!drawn && any(c("library", "require") %in% used) && !any(c("set.seed", "source") %in% used))
        suppressWarnings(rm(".Random.seed", envir = world))
    }
  }

  lacking <- function() paste0("there is no package called '", absent, "'", collapse = "\n")
  # Tell whether every call of `f` comes to a function that does not exist, as far as its code shows.
  incomplete <- function(f, seen = new.env()) {
    local <- c(names(formals(f)), assigned(body(f)))
    walk <- function(e) {
      if (!is.call(e)) return(FALSE)
      head <- if (is.name(e[[1]])) as.character(e[[1]]) else ""
      if (head %in% c("::", ":::")) return(as.character(e[[2]]) %in% absent)
      if (head %in% c("if", "switch")) return(walk(e[[2]]))
      if (head %in% c("~", "quote", "function")) return(FALSE)
      if (nzchar(head) && !head %in% local && is.null(seen[[head]])) {
        seen[[head]] <- TRUE
        if (!exists(head, world)) return(TRUE)
        own <- exists(head, world, inherits = FALSE) && !bindingIsActive(head, world) && is.function(world[[head]])
        if (own && incomplete(world[[head]], seen)) return(TRUE)
      }
      any(vapply(as.list(e), walk, NA))
    }
    walk(body(f))
  }

  defined <- function() mget(Filter(function(name) !bindingIsActive(name, world), ls(world, all.names = TRUE)), world)

  actions <- list(
    load = function(request) {
      target <<- request
      setwd(request$start)
      device <- options(device = function(...) grDevices::pdf(NULL))
      on.exit({ grDevices::graphics.off(); options(device); setwd(request$folder) })
      for (package in request$attach) if (nzchar(system.file(package = package))) library(package, character.only = TRUE)
      if (nzchar(request$package)) loadNamespace(request$package)
      else {
        load_file(file.path(request$root, request$file))
        for (name in names(request$helpers)) if (!exists(name, world) && !request$helpers[[name]] %in% loaded) {
          supplied[[name]] <<- request$helpers[[name]]
          load_file(file.path(request$root, supplied[[name]]))
        }
        if (length(supplied)) {  # Loaded again, its own definitions win. It may begin by removing all others.
          others <- defined()
          load_file(file.path(request$root, request$file))
          list2env(others[setdiff(names(others), ls(world, all.names = TRUE))], world)
        }
      }
      if (length(absent) && incomplete(wanted())) stop(lacking(), call. = FALSE)
      wanted()
      saved <- tempfile()
      constants <- rapply(defined(), function(x) if (is.atomic(x)) as.vector(x), how = "list")
      saveRDS(constants, saved, compress = FALSE, version = 2)
      fingerprint <- unname(tools::md5sum(saved))
      unlink(saved)
      if (!length(dir(tempdir(), all.files = TRUE, no.. = TRUE))) unlink(tempdir(), recursive = TRUE)
      fingerprint
    },
    describe = function(request) {
      shown <- function(default) {
        if (is.logical(default) && !is.na(default)) return(if (default) "True" else "False")
        if (is.null(default)) "None" else paste(trimws(deparse(default, 500L)), collapse = " ")
      }
      f <- wanted()
      list(parameters = lapply(formals(args(f)), shown), body = paste(deparse(body(f)), collapse = "\n"),
           absent = as.list(absent), failures = failures, failing = as.list(ever_failed), moved = moved, supplied = supplied, loaded = as.list(loaded))
    },
    call = function(request) {
      tempdir(check = TRUE)
      setwd(request$folder)
      on.exit(grDevices::graphics.off())
      # Each argument goes by a name, as at the prompt: code that deparses one must not get all of its data.
      given <- c(request$args, request$kwargs)
      labels <- c(rep("", length(request$args)), names(request$kwargs))
      scope <- new.env(parent = world)
      symbols <- lapply(sprintf(".argument%d", seq_along(given)), as.name)
      for (i in seq_along(given)) assign(as.character(symbols[[i]]), given[[i]], scope)
      assign(target$name, wanted(), scope)
      theirs(as.call(c(as.name(target$name), `names<-`(symbols, labels))), scope)
    }
  )
  wanted <- function() {
    if (!nzchar(target$file)) return(getExportedValue(target$package, target$name))
    place <- if (nzchar(target$package)) asNamespace(target$package) else world
    found <- get0(target$name, place, inherits = FALSE)
    if (is.function(found)) return(found)
    known <- Filter(function(name) !bindingIsActive(name, place) && is.function(place[[name]]), ls(place))
    stop(target$file, " defines no function `", target$name, "`. It has: ",
         paste(utils::head(known, 30), collapse = ", "), ".", call. = FALSE)
  }
  serve <- function(path) {
    warned <- character()
    reply <- function(name, value) {
      force(value)
      con <- file(path, "wb")
      on.exit(close(con))
      write_texts(con, name)
      write_node(con, value)
    }
    tryCatch(withCallingHandlers({
      con <- file(path, "rb")
      request <- read_node(con)
      close(con)
      reply("value", actions[[request$action]](request))
    }, warning = function(warning) {
      muffle <- findRestart("muffleWarning")
      if (getOption("warn") < 2 && !is.null(muffle)) {
        said <- conditionMessage(warning)
        if (getOption("warn") >= 0 && !said %in% warned && length(warned) < 50) cat("Warning:", said, "\n", file = stderr())
        warned <<- union(warned, said)
        invokeRestart(muffle)
      }
    }), error = function(error) {
      call <- conditionCall(error)
      said <- c(conditionMessage(error), if (is.call(call)) paste("  in", deparse(call)[1]),
        if (length(absent) && grepl("could not find|not found|has no value", conditionMessage(error))) lacking(),
        grep("cannot open", warned, value = TRUE), sprintf("When it was loaded, %s failed: %s", names(failures), failures))
      reply("error", paste(said, collapse = "\n"))
    })
  }

  leave <- function(save = "default", status = 0, ...) stop("the code called quit(status = ", status, ")", call. = FALSE)
  attach(name = "toolmaker", warn.conflicts = FALSE, list(
    .toolmaker = serve, quit = leave, q = leave,
    install.packages = function(...) invisible(),  # the lock has them, and library() says so if not
    library = function(package, ..., character.only = FALSE) {
      if (length(loading) && !missing(package)) {
        name <- if (character.only) package else as.character(substitute(package))
        if (!nzchar(system.file(package = name))) return(invisible(absent <<- union(absent, name)))
      }
      eval.parent(`[[<-`(sys.call(), 1, quote(base::library)))
    },
    source = function(file, ...) {
      if (is.character(file)) file <- located(file)
      if (length(loading) && is.character(file) && !...length()) return(invisible(load_file(file)))
      eval.parent(as.call(list(base::source, file, ...)))
    }
  ))
})
