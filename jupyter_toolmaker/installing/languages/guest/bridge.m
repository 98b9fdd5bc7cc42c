% The Octave half of the bridge; values.py describes the format.
1;

function text = __read_text__ (file)
  count = fread (file, 1, "int32");
  text = "";
  if (count > 0)
    text = fread (file, [1, count], "uint8=>char");
  end
end

function x = __read_node__ (file)
  kind = __read_text__ (file);
  shape = fread (file, fread (file, 1, "int32"), "int32")';
  count = prod (shape);
  if (isequal (shape, 0))
    shape = [0, 0];
  end
  shape = [ones(1, 2 - numel (shape)), shape];  % a vector is a row
  switch (kind)
    case "null"
      x = [];
    case "text"
      x = __read_text__ (file);
    case "list"
      x = cell (shape);
      for i = 1:count
        x{i} = __read_node__ (file);
      end
    case "bool"
      x = reshape (logical (fread (file, count, "uint8")), shape);
    case {"complex64", "complex128"}
      parts = fread (file, 2 * count, ifelse (strcmp (kind, "complex64"), "*single", "*double"));
      x = complex (reshape (parts(1:2:end), shape), reshape (parts(2:2:end), shape));
    otherwise
      x = reshape (fread (file, count, ["*", kind]), shape);
  end
  for i = 1:fread (file, 1, "int32")
    name = __read_text__ (file);
    __read_text__ (file);
    fread (file, 1, "int32");
    sizes = fread (file, fread (file, 1, "int32"), "int32");
    texts = arrayfun (@(n) fread (file, [1, n], "uint8=>char"), sizes, "UniformOutput", false);
    fread (file, 1, "int32");
    if (strcmp (name, "class") && strcmp (texts{1}, "sparse"))
      x = sparse (x{1:2}, ifelse (isa (x{3}, "single"), double (x{3}), x{3}), x{4:5});
    elseif (strcmp (name, "class"))
      x = [x{:}];
    else
      fields = x;
      x = struct ();
      for k = 1:numel (texts)
        x.(texts{k}) = fields{k};
      end
    end
  end
end

function __write_texts__ (file, texts)
  fwrite (file, cellfun ("numel", texts), "int32");
  fwrite (file, uint8 ([texts{:}]), "uint8");
end

function __write_head__ (file, kind, shape)
  __write_texts__ (file, {kind});
  fwrite (file, [numel(shape), shape], "int32");
end

function __write_node__ (file, x, where)
  if (isa (x, "containers.Map"))
    names = keys (x);
    if (! iscellstr (names))
      error ("`%s` is a Map with numbers for keys, which cannot cross to Python.", where);
    end
    items = values (x);
  elseif (isstruct (x) && isscalar (x))
    names = fieldnames (x);
    items = struct2cell (x);
  end
  if (exist ("names", "var"))
    __write_head__ (file, "list", numel (names));
    for i = 1:numel (names)
      __write_node__ (file, items{i}, [where, ".", names{i}]);
    end
    fwrite (file, 1, "int32");
    __write_texts__ (file, {"names"});
    __write_head__ (file, "text", numel (names));
    __write_texts__ (file, names);
    fwrite (file, 0, "int32");
    return;
  end
  % A row is a vector. A column of numbers stays a column, or it would come back to the next call as a row.
  shape = size (x);
  if (isrow (x) || isequal (shape, [0, 0]) || (iscolumn (x) && (iscell (x) || isstruct (x))))
    shape = numel (x);
  end
  if (ischar (x) && ismatrix (x))
    lines = ifelse (size (x, 1) == 0, {""}, num2cell (x, 2));
    __write_head__ (file, "text", ifelse (size (x, 1) > 1, size (x, 1), []));
    __write_texts__ (file, lines);
  elseif (iscell (x) || isstruct (x))
    __write_head__ (file, "list", shape);
    if (isstruct (x))
      x = num2cell (x);
    end
    for i = 1:numel (x)
      __write_node__ (file, x{i}, sprintf ("%s{%d}", where, i));
    end
  elseif (isnumeric (x) || islogical (x))
    precision = ifelse (islogical (x), "uint8", class (x));
    kinds = struct ("double", {"float64", "complex128"}, "single", {"float32", "complex64"}, "logical", "bool");
    kind = class (x);
    if (! isinteger (x))
      kind = kinds(1 + iscomplex (x)).(kind);
    end
    __write_head__ (file, kind, ifelse (isscalar (x), [], shape));
    if (iscomplex (x))
      x = [real(x(:)), imag(x(:))].';
    end
    fwrite (file, full (x), precision);
  else
    error ("`%s` is a %s, which cannot cross to Python.", where, class (x));
  end
  fwrite (file, 0, "int32");
end

% A script may clear every variable, so this keeps none of its own while the script runs.
function __found__ = __run_script__ (__given__, __name__)
  for __key__ = fieldnames (__given__)'
    eval ([__key__{1}, " = __given__.(__key__{1});"]);
  end
  eval (["clear __key__ __given__ __name__; ", __name__, ";"]);
  __names__ = setdiff (who (), "ans");
  __found__ = struct ();
  for __key__ = __names__(:)'
    if (! is_function_handle (eval (__key__{1})))
      __found__.(__key__{1}) = eval (__key__{1});
    end
  end
end

function value = __act__ (request)
  value = {};
  if (strcmp (request.action, "load"))
    warning ("off", "Octave:shadowed-function");
    warning ("off", "backtrace");
    set (0, "defaultfigurevisible", "off");
    for installed = pkg ("list")
      pkg ("load", installed{1}.name);
    end
    addpath (request.folders);
    __which__ (request.name);  % reads the file, and so finds what Octave cannot parse
    return;
  end
  if (strcmp (request.action, "describe"))
    return;
  end
  cd (request.folder);
  if (request.fresh)  % or every fork would draw the same numbers
    for generator = {@rand, @randn, @rande, @randg, @randp}
      generator{1} ("state", "reset");
    end
  end
  if (! isempty (request.replaced))
    addpath (request.replaced);
    first = onCleanup (@() rmpath (request.replaced));
  end
  if (! isempty (request.added))  % last, so that a package or the source may have its own
    addpath (request.added, "-end");
    last = onCleanup (@() rmpath (request.added));
  end
  if (request.script)
    value = __run_script__ (request.kwargs, request.name);
  elseif (request.count)
    [value{1:request.count}] = feval (request.name, request.args{:});
  else
    feval (request.name, request.args{:});
  end
end

function answer = __serve__ (path)
  try
    file = fopen (path, "r");
    request = __read_node__ (file);
    fclose (file);
    answer = {"value", __act__(request)};
  catch failure
    frames = failure.stack(! strncmp ({failure.stack.name}, "__", 2));
    places = arrayfun (@(frame) sprintf ("\n  in %s, line %d", frame.name, frame.line), frames, "UniformOutput", false);
    answer = {"error", [failure.message, places{:}]};
  end
  arrayfun (@fflush, [stdout; stderr; fopen("all")(:)]);
end

function __reply__ (path, outcome, value)
  file = fopen (path, "w");
  try
    __write_texts__ (file, {outcome});
    __write_node__ (file, value, "result");
    fclose (file);
  catch failure
    fclose (file);
    __reply__ (path, "error", failure.message);
  end
end

function exit (varargin)
  error ("the code called exit");
end

function quit (varargin)
  error ("the code called quit");
end
