% Stand-ins for functions of MATLAB and its toolboxes. Each block becomes a file, for code that calls it.
% Each follows MATLAB's documented definition, and refuses the forms that it does not have.

function __refuse__ (name, what)
  error ("Octave lacks MATLAB's %s, and its stand-in does not take %s.", name, what);
end

function varargout = __numbers__ (name, given, varargin)
  % The arguments of a distribution at one size, with defaults for the last, and then whether 'upper' was given.
  tail = strcmp (name(end-2:end), "cdf") && strcmpi (given{end}, "upper");
  given = given(1:end-tail);
  absent = nargout - 1 - numel (given);
  if (absent < 0 || absent > numel (varargin) || ! all (cellfun (@(x) isnumeric (x) || islogical (x), given)))
    __refuse__ (name, "these arguments");
  end
  given = [given, varargin(end-absent+1:end)];
  zero = 0;
  for i = 1:numel (given)
    zero = zero + zeros (size (given{i}));
  end
  varargout = [cellfun(@(x) double (x) + zero, given, "UniformOutput", false), {ifelse(tail, "upper", "lower")}];
end

function x = __where__ (valid, x)
  x(! valid & true (size (x))) = NaN;
end

function y = __xlogy__ (a, b)
  y = a .* log (max (b, 0));
  y(a == 0) = 0;
  y(isnan (b)) = NaN;
end

function shape = __shape__ (parameters, sizes)
  shape = size (parameters);
  if (! isempty (sizes))
    shape = size (zeros (sizes{:}));
  end
end

function dim = __dimension__ (x, dim)
  if (nargin < 2)
    dim = [find(size (x) != 1, 1), 1](1);
  elseif (! (isnumeric (dim) && isscalar (dim)))
    error ("The stand-in for this function of MATLAB takes only one number as the dimension.");
  end
end

% Distributions

function y = normpdf (varargin)
  [x, mu, sigma, ~] = __numbers__ ("normpdf", varargin, 0, 1);
  y = __where__ (sigma > 0, exp (-((x - mu) ./ sigma) .^ 2 / 2) ./ (sqrt (2 * pi) * sigma));
end

function p = normcdf (varargin)
  [x, mu, sigma, tail] = __numbers__ ("normcdf", varargin, 0, 1);
  z = (x - mu) ./ sigma;
  z(sigma == 0 & x == mu) = Inf;
  p = __where__ (sigma >= 0, erfc (ifelse (strcmp (tail, "upper"), z, -z) / sqrt (2)) / 2);
end

function x = norminv (varargin)
  [p, mu, sigma, ~] = __numbers__ ("norminv", varargin, 0, 1);
  x = __where__ (sigma > 0, mu - sqrt (2) * sigma .* erfcinv (2 * p));
end

function y = gampdf (varargin)
  [x, a, b, ~] = __numbers__ ("gampdf", varargin, 1);
  y = exp (__xlogy__ (a - 1, x ./ b) - x ./ b - gammaln (abs (a))) ./ b;
  y(x < 0 | x == Inf) = 0;
  y = __where__ (a > 0 & b > 0, y);
end

function p = gamcdf (varargin)
  [x, a, b, tail] = __numbers__ ("gamcdf", varargin, 1);
  p = NaN (size (x));
  k = a > 0 & b > 0 & ! isnan (x);
  p(k) = gammainc (max (x(k), 0) ./ b(k), a(k), tail);
end

function x = gaminv (varargin)
  [p, a, b, ~] = __numbers__ ("gaminv", varargin, 1);
  x = NaN (size (p));
  k = a > 0 & b > 0 & p >= 0 & p <= 1;
  x(k) = gammaincinv (p(k), a(k)) .* b(k);
end

function y = chi2pdf (x, v)
  y = gampdf (x, v / 2, 2);
end

function p = chi2cdf (x, v, varargin)
  p = gamcdf (x, v / 2, 2, varargin{:});
end

function x = chi2inv (p, v)
  x = gaminv (p, v / 2, 2);
end

function y = betapdf (varargin)
  [x, a, b, ~] = __numbers__ ("betapdf", varargin);
  y = exp (__xlogy__ (a - 1, x) + __xlogy__ (b - 1, 1 - x) - betaln (abs (a), abs (b)));
  y(x < 0 | x > 1) = 0;
  y = __where__ (a > 0 & b > 0, y);
end

function p = betacdf (varargin)
  [x, a, b, tail] = __numbers__ ("betacdf", varargin);
  p = NaN (size (x));
  k = a > 0 & b > 0 & ! isnan (x);
  p(k) = betainc (min (max (x(k), 0), 1), a(k), b(k), tail);
end

function x = betainv (varargin)
  [p, a, b, ~] = __numbers__ ("betainv", varargin);
  x = NaN (size (p));
  k = a > 0 & b > 0 & p >= 0 & p <= 1;
  x(k) = betaincinv (p(k), a(k), b(k));
end

function y = tpdf (varargin)
  [x, v, ~] = __numbers__ ("tpdf", varargin);
  y = exp (-betaln (abs (v) / 2, 0.5) - (v + 1) / 2 .* log1p (x .^ 2 ./ abs (v))) ./ sqrt (abs (v));
  y(v == Inf) = normpdf (x(v == Inf));
  y = __where__ (v > 0, y);
end

function p = tcdf (varargin)
  [x, v, tail] = __numbers__ ("tcdf", varargin);
  x = ifelse (strcmp (tail, "upper"), -x, x);
  p = betacdf (v ./ (v + x .^ 2), v / 2, 0.5) / 2;
  p(x > 0) = 1 - p(x > 0);
  p(v == Inf) = normcdf (x(v == Inf));
end

function x = tinv (varargin)
  [p, v, ~] = __numbers__ ("tinv", varargin);
  x = sign (p - 0.5) .* sqrt (v .* (1 ./ betainv (2 * min (p, 1 - p), v / 2, 0.5) - 1));
  x(v == Inf) = norminv (p(v == Inf));
end

function p = fcdf (varargin)
  [x, a, b, tail] = __numbers__ ("fcdf", varargin);
  x(x < 0) = 0;
  if (strcmp (tail, "upper"))
    p = betacdf (b ./ (b + a .* x), b / 2, a / 2);
  else
    p = betacdf (1 ./ (1 + b ./ (a .* x)), a / 2, b / 2);
  end
end

function y = poisspdf (varargin)
  [x, rate, ~] = __numbers__ ("poisspdf", varargin);
  y = exp (__xlogy__ (x, rate) - rate - gammaln (abs (x) + 1));
  y(x < 0 | x > floor (x)) = 0;
  y = __where__ (rate >= 0, y);
end

function y = binopdf (varargin)
  [x, n, p, ~] = __numbers__ ("binopdf", varargin);
  ways = gammaln (abs (n) + 1) - gammaln (abs (x) + 1) - gammaln (abs (n - x) + 1);
  y = exp (ways + __xlogy__ (x, p) + __xlogy__ (n - x, 1 - p));
  y(x < 0 | x > n | x > floor (x)) = 0;
  y = __where__ (p >= 0 & p <= 1 & n >= 0 & n == floor (n), y);
end

function y = mvnpdf (x, mu = 0, sigma = eye (columns (x)))
  if (isempty (mu))
    mu = 0;
  end
  if (! any (columns (sigma) == columns (x)) || ndims (sigma) > 2)
    __refuse__ ("mvnpdf", "a covariance of this size");
  end
  root = chol (ifelse (isrow (sigma), diag (sigma(1, :)), sigma));
  y = exp (-sumsq ((x - mu) / root, 2) / 2 - sum (log (diag (root))) - columns (x) * log (2 * pi) / 2);
end

% Random numbers

function x = normrnd (mu, sigma, varargin)
  x = __where__ (sigma >= 0, mu + sigma .* randn (__shape__ (mu + sigma, varargin)));
end

function x = lognrnd (varargin)
  x = exp (normrnd (varargin{:}));
end

function x = unifrnd (a, b, varargin)
  x = __where__ (a <= b, a + (b - a) .* rand (__shape__ (a + b, varargin)));
end

function x = unidrnd (n, varargin)
  x = ceil (n .* rand (__shape__ (n, varargin)));
end

function x = exprnd (mu, varargin)
  x = __where__ (mu >= 0, -mu .* log (rand (__shape__ (mu, varargin))));
end

function x = gamrnd (a, b, varargin)
  a = a + zeros (__shape__ (a + b, varargin));
  randg ("state", floor (2 ^ 32 * rand (4, 1)));  % rng seeds only rand and randn
  x = __where__ (b >= 0, b .* randg (a));
  x(a == 0) = 0;
end

function x = chi2rnd (v, varargin)
  x = gamrnd (v / 2, 2, varargin{:});
end

function x = betarnd (a, b, varargin)
  shape = __shape__ (a + b, varargin);
  % By logarithms, since the gamma variates of small shapes are often zero.
  drawn = @(a) log (gamrnd (a + 1, 1, shape)) + log (rand (shape)) ./ a;
  x = __where__ (a > 0 & b > 0, 1 ./ (1 + exp (drawn (b) - drawn (a))));
end

function x = trnd (v, varargin)
  shape = __shape__ (v, varargin);
  x = randn (shape) ./ sqrt (chi2rnd (v, shape) ./ v);
end

function x = poissrnd (rate, varargin)
  randp ("state", floor (2 ^ 32 * rand (4, 1)));  % rng seeds only rand and randn
  x = randp (rate + zeros (__shape__ (rate, varargin)));
end

function x = binornd (n, p, varargin)
  x = zeros (__shape__ (n + p, varargin));
  for trial = 1:max (n(:))
    x += rand (size (x)) < p & trial <= n;
  end
  x = __where__ (p >= 0 & p <= 1 & n >= 0, x);
end

function x = mvnrnd (mu, sigma, n = [])
  if (iscolumn (mu) && columns (sigma) == numel (mu))
    mu = mu';
  end
  if (ndims (sigma) > 2)
    __refuse__ ("mvnrnd", "several covariances");
  end
  sigma = full (ifelse (isrow (sigma), diag (sigma(1, :)), sigma));
  [vectors, variances] = eig ((sigma + sigma') / 2, "vector");
  if (min (variances) < -1e-10 * max (variances) || ! issymmetric (sigma, 1e-8))
    error ("mvnrnd: SIGMA must be symmetric and positive semi-definite.");
  end
  x = mu + randn ([n, rows(mu)](1), columns (mu)) * (vectors .* sqrt (max (variances, 0))')';
end

function y = randsample (population, k, replace = false, weights = [])
  if (isscalar (population))
    population = (1:population)';
  end
  if (! isempty (weights))
    if (! replace || numel (weights) != numel (population))
      error ("randsample: weights need replacement, and one for each item.");
    end
    y = population(lookup ([0; cumsum(weights(1:end-1)(:))] / sum (weights), rand (k, 1)));
  elseif (replace)
    y = population(randi (numel (population), k, 1));
  else
    y = population(randperm (numel (population), k)');
  end
end

function [y, drawn] = datasample (x, k, varargin)
  options = __options__ ("datasample", varargin, struct ("replace", true, "weights", []));
  if (isvector (x))
    drawn = randsample (numel (x), k, options.replace, options.weights)';
    y = x(drawn);
  else
    drawn = randsample (rows (x), k, options.replace, options.weights)';
    y = x(drawn, :, :);
  end
end

function x = mnrnd (n, p, m = 1)
  p = repmat (ifelse (iscolumn (p), p', p), m, 1) + zeros (numel (n), 1);
  n = n(:) + zeros (rows (p), 1);
  x = NaN (size (p));
  for i = find (abs (sum (p, 2) - 1) < 1e-10)'
    x(i, :) = accumarray (randsample (columns (p), n(i), true, p(i, :)), 1, [columns(p), 1]);
  end
end

% Summaries

function [h, p, interval, details] = __t_test__ (name, given, difference, spread, free)
  options = __options__ (name, given, struct ("alpha", 0.05, "tail", "both"));
  side = find (strcmp (options.tail, {"left", "both", "right"}));
  t = difference ./ spread;
  p = {tcdf(t, free), 2 * tcdf(-abs (t), free), tcdf(-t, free)}{side};
  h = __where__ (! isnan (p), double (p <= options.alpha));
  interval = difference + {[-Inf; 1], [-1; 1], [-1; Inf]}{side} .* tinv (1 - options.alpha / (1 + (side == 2)), free) .* spread;
  details = struct ("tstat", t, "df", free);
end

function [h, p, interval, details] = ttest (x, y = 0, varargin)
  if (! isscalar (y))
    x = x - reshape (y, size (x));
    y = 0;
  end
  n = sum (! isnan (x));
  [h, p, interval, details] = __t_test__ ("ttest", varargin, nanmean (x) - y, nanstd (x) ./ sqrt (n), n - 1);
  interval = ifelse (isrow (x), interval', interval) + y;
  details.sd = nanstd (x);
end

function [h, p, interval, details] = ttest2 (x, y, varargin)
  [n, m] = deal (sum (! isnan (x)), sum (! isnan (y)));
  sd = sqrt (((n - 1) .* nanvar (x) + (m - 1) .* nanvar (y)) ./ (n + m - 2));
  [h, p, interval, details] = __t_test__ ("ttest2", varargin, nanmean (x) - nanmean (y), sd .* sqrt (1 ./ n + 1 ./ m), n + m - 2);
  interval = ifelse (isrow (x), interval', interval);
  details.sd = sd;
end

function y = smooth (x, span = 5)
  if (! (isscalar (span) && span >= 1) || any (isnan (x(:))))
    __refuse__ ("smooth", "missing values, or anything but the span of a moving average");
  end
  n = numel (x);
  half = min (floor ((floor (span) - 1) / 2), min (0:n-1, n-1:-1:0))';
  y = arrayfun (@(i) mean (x(i - half(i):i + half(i))), (1:n)');
end

function y = nansum (x, varargin)
  x(isnan (x)) = 0;
  y = sum (x, __dimension__ (x, varargin{:}));
end

function y = nanmean (x, varargin)
  y = mean (x, varargin{:}, "omitnan");
end

function y = nanmedian (x, varargin)
  y = median (x, varargin{:}, "omitnan");
end

function y = nanvar (x, varargin)
  y = var (x, varargin{:}, "omitnan");
end

function y = nanstd (x, varargin)
  y = std (x, varargin{:}, "omitnan");
end

function varargout = nanmax (varargin)
  [varargout{1:max (nargout, 1)}] = max (varargin{:});
end

function varargout = nanmin (varargin)
  [varargout{1:max (nargout, 1)}] = min (varargin{:});
end

function y = geomean (x, varargin)
  y = exp (mean (log (x), varargin{:}));
end

function r = tiedrank (x)
  r = ranks (x);
  r(isnan (x)) = NaN;
end

function [y, order] = maxk (x, k, varargin)
  [y, order] = mink (-double (x), k, varargin{:});
  y = cast (-y, class (x));
end

function [y, order] = mink (x, k, varargin)
  dim = __dimension__ (x, varargin{:});
  [y, order] = sort (x, dim);
  first = repmat ({":"}, 1, ndims (x));
  first{dim} = 1:min (k, size (x, dim));
  y = y(first{:});
  order = order(first{:});
end

function [counts, edges, bins] = histcounts (x, edges)
  if (nargin < 2 || numel (edges) < 2 || ! isnumeric (edges))
    __refuse__ ("histcounts", "a number of bins, but only their edges");
  end
  edges = edges(:)';
  bins = lookup (edges, x);
  bins(x == edges(end)) = numel (edges) - 1;
  bins(bins == numel (edges)) = 0;
  counts = accumarray (bins(bins > 0)(:), 1, [numel(edges) - 1, 1])';
end

function [b, intervals, residuals] = regress (y, x)
  if (any (isnan ([x, y])(:)) || rank (x) < columns (x))
    __refuse__ ("regress", "missing values or dependent columns");
  end
  b = x \ y;
  residuals = y - x * b;
  free = rows (x) - columns (x);
  intervals = b + [-1, 1] .* tinv (0.975, free) .* sqrt (sumsq (residuals) / free * diag (inv (x' * x)));
end

function [axes, scores, variances, t2, explained, mu] = pca (x, varargin)
  if (any (isnan (x(:))) || ! (nargin == 1 || (nargin == 3 && strcmpi (varargin{1}, "NumComponents"))))
    __refuse__ ("pca", "missing values, or options other than NumComponents");
  end
  mu = mean (x, 1);
  [u, s, axes] = svd (x - mu, "econ");
  count = min (rows (x) - 1, columns (x));
  variances = diag (s)(1:count) .^ 2 / (rows (x) - 1);
  explained = 100 * variances / sum (variances);
  t2 = sumsq (u(:, 1:rank (s)), 2) * (rows (x) - 1);
  axes = axes(:, 1:min ([count, varargin{2:end}]));
  [~, largest] = max (abs (axes), [], 1);
  axes .*= sign (axes(sub2ind (size (axes), largest, 1:columns (axes))));
  scores = (x - mu) * axes;
end

% Groups and distances

function [codes, names] = grp2idx (groups)
  if (isa (groups, "categorical"))
    codes = double (groups)(:);
    names = categories (groups);
  elseif (ischar (groups) || iscellstr (groups))  % in the order of their first appearance
    groups = cellstr (groups)(:);
    names = unique (groups(! cellfun ("isempty", groups)), "stable");
    [~, codes] = ismember (groups, names);
    codes(codes == 0) = NaN;
  else
    [codes, names] = grp2idx (categorical (groups));
  end
end

function d = dummyvar (groups)
  if (isnumeric (groups))
    groups = num2cell (ifelse (isrow (groups), groups', groups), 1);
    if (! all (cellfun (@(g) all (isnan (g) | (g >= 1 & g == floor (g))), groups)))
      error ("dummyvar: numbers for groups must be positive integers.");
    end
  else
    if (! iscell (groups) || iscellstr (groups))
      groups = {groups};
    end
    for i = 1:numel (groups)
      groups{i} = grp2idx (groups{i});
    end
  end
  d = [];
  for codes = groups(:)'
    d = [d, __where__(! isnan (codes{1}), double (codes{1} == 1:max (codes{1})))];
  end
end

classdef categorical
  properties (Access = private)
    codes
    names
  end
  methods
    function c = categorical (x)
      if (isa (x, "categorical"))
        c = x;
        return;
      elseif (iscellstr (x))
        x = strtrim (x);
        levels = c.names = unique (x(! cellfun ("isempty", x)))(:);
      elseif (islogical (x))
        levels = [0; 1];
        c.names = {"false"; "true"};
      elseif (isnumeric (x))
        levels = unique (x(! isnan (x)))(:);
        c.names = arrayfun (@(level) num2str (level, 5), levels, "UniformOutput", false);
      else
        __refuse__ ("categorical", ["a ", class(x)]);
      end
      [~, codes] = ismember (x, levels);
      c.codes = __where__ (codes > 0, codes);
    end
    function x = double (c)
      x = c.codes;
    end
    function x = categories (c)
      x = c.names;
    end
    function varargout = size (c, varargin)
      [varargout{1:max (nargout, 1)}] = size (c.codes, varargin{:});
    end
    function n = numel (c)
      n = numel (c.codes);
    end
    function n = length (c)
      n = length (c.codes);
    end
    function answer = isempty (c)
      answer = isempty (c.codes);
    end
    function varargout = subsref (c, index)
      __refuse__ ("categorical", "an index");
    end
  end
end

function d = pdist2 (x, y, metric = "euclidean")
  if (columns (x) != columns (y))
    error ("pdist2: X and Y must have the same number of columns.");
  end
  if (strcmpi (metric, "correlation"))
    d = pdist2 (x - mean (x, 2), y - mean (y, 2), "cosine");
    return;
  end
  measures = struct (
    "euclidean", @(a, b) sqrt (sumsq (a - b, 2)), "squaredeuclidean", @(a, b) sumsq (a - b, 2),
    "cityblock", @(a, b) sum (abs (a - b), 2), "chebychev", @(a, b) max (abs (a - b), [], 2),
    "hamming", @(a, b) mean (a != b, 2), "cosine", @(a, b) max (1 - a * b' ./ sqrt (sumsq (a, 2) * sumsq (b)), 0));
  if (! (ischar (metric) && isfield (measures, lower (metric))))
    __refuse__ ("pdist2", "this metric");
  end
  x = full (double (x));
  y = full (double (y));
  d = zeros (rows (x), rows (y));
  for j = 1:rows (y)
    d(:, j) = measures.(lower (metric)) (x, y(j, :));
  end
  undefined = @(a) any (isnan (a), 2) | (strcmpi (metric, "cosine") & ! any (a, 2));
  d(undefined (x) | undefined (y)') = NaN;
end

function d = pdist (x, varargin)
  d = pdist2 (x, x, varargin{:})(tril (true (rows (x)), -1))';
end

function y = squareform (x, form = ifelse (isvector (x), "tomatrix", "tovector"))
  if (strcmpi (form, "tovector"))
    if (! issquare (x) || any (diag (x)))
      error ("squareform: the matrix must be square, with zeros on its diagonal.");
    end
    y = x(tril (true (rows (x)), -1))';
  else
    y = zeros (ceil (sqrt (2 * numel (x))));
    y(tril (true (rows (y)), -1)) = x;
    y += y.';
  end
end

function options = __options__ (name, given, options)
  known = fieldnames (options);
  for i = 1:2:numel (given)
    if (! any (strcmpi (given{i}, known)))
      __refuse__ (name, ["the option ", disp(given{i})(1:end-1)]);
    end
    options.(lower (given{i})) = given{i + 1};
  end
end

function [nearest, d] = knnsearch (x, y, varargin)
  options = __options__ ("knnsearch", varargin, struct ("k", 1, "distance", "euclidean", "nsmethod", ""));
  [d, nearest] = mink (pdist2 (y, x, options.distance), options.k, 2);
end

function [labels, centres, sums, d] = kmeans (x, k, varargin)
  options = __options__ ("kmeans", varargin, struct ("replicates", 1, "maxiter", 100, "start", "plus",
    "distance", "sqeuclidean", "emptyaction", "singleton", "display", "off"));
  if (! strcmpi (options.distance, "sqeuclidean") || ! strcmpi (options.emptyaction, "singleton") || any (isnan (x(:))))
    __refuse__ ("kmeans", "missing values, or this Distance or EmptyAction");
  end
  x = full (ifelse (isrow (x), x', x));
  for replicate = 1:options.replicates
    if (isnumeric (options.start) && ismatrix (options.start))
      c = options.start;
      k = rows (c);
    elseif (strcmpi (options.start, "sample"))
      c = x(randperm (rows (x), k), :);
    elseif (strcmpi (options.start, "plus"))
      c = x(randi (rows (x)), :);
      for j = 2:k
        c(j, :) = x(randsample (rows (x), 1, true, realmin + min (pdist2 (x, c, "squaredeuclidean"), [], 2)), :);
      end
    else
      __refuse__ ("kmeans", "this Start");
    end
    found = [];
    for iteration = 1:options.maxiter
      before = found;
      [gaps, found] = min (pdist2 (x, c, "squaredeuclidean"), [], 2);
      for j = setdiff (1:k, found)
        [~, farthest] = max (gaps .* (accumarray (found, 1)(found) > 1));
        found(farthest) = j;
      end
      members = double (found == 1:k);
      c = members' * x ./ sum (members, 1)';
      if (isequal (found, before))
        break;
      end
    end
    distances = pdist2 (x, c, "squaredeuclidean");
    within = sum (distances .* members, 1)';
    if (replicate == 1 || sum (within) < sum (sums))
      [labels, centres, sums, d] = deal (found, c, within, distances);
    end
  end
end

% Signals and images

function w = hann (n, kind = "symmetric")
  w = ifelse (n == 1, 1, (1 - cos (2 * pi * (0:n-1)' / (n - ! strcmp (kind, "periodic")))) / 2);
end

function z = hilbert (x)
  dim = __dimension__ (x);
  n = size (x, dim);
  gains = [1; 2 * ones(ceil (n / 2) - 1, 1); ones(1 - mod (n, 2), 1); zeros(ceil (n / 2) - 1, 1)];
  z = ifft (fft (real (x), [], dim) .* reshape (gains, [ones(1, dim - 1), n, 1]), [], dim);
end

function y = downsample (x, n, phase = 0)
  if (isvector (x))
    y = x(1+phase:n:end);
  else
    y = x(1+phase:n:end, :, :);
  end
end

function [r, lags] = xcorr (x, varargin)
  y = x;
  scale = "none";
  if (! isempty (varargin) && ischar (varargin{end}))
    scale = varargin{end};
    varargin(end) = [];
  end
  if (! isempty (varargin) && numel (varargin{1}) > 1)
    y = varargin{1};
    varargin(1) = [];
  end
  n = max (numel (x), numel (y));
  most = [varargin{:}, n - 1](1);
  lags = -most:most;
  scales = struct ("none", 1, "biased", n, "unbiased", max (n - abs (lags'), 1), "coeff", norm (x) * norm (y));
  scales.normalized = scales.coeff;
  if (! (isvector (x) && isvector (y) && isfield (scales, scale)))
    __refuse__ ("xcorr", "a matrix, or this scale");
  end
  long = max (n, most + 1);
  r = conv (postpad (x(:), long, 0, 1), flipud (conj (postpad (y(:), long, 0, 1))))(long + lags') ./ scales.(scale);
  r = ifelse (isrow (x), r.', r);
end

function [b, a] = butter (n, edges, kind = "")
  kinds = {{"", "low", "high"}, {"", "bandpass", "stop"}}{numel (edges)};
  if (! any (strcmp (kind, kinds)) || any (edges <= 0 | edges >= 1))
    __refuse__ ("butter", "this kind of filter, or a frequency outside (0, 1)");
  end
  w = tan (pi * edges / 2);
  poles = exp (1i * pi * (n + 1:2:3 * n) / (2 * n));
  if (isscalar (w))
    poles *= w;
    passed = ifelse (strcmp (kind, "high"), -1, 1);
    nulls = -passed * ones (1, n);
  else
    half = poles * diff (w) / 2;
    poles = [half + sqrt(half .^ 2 - prod (w)), half - sqrt(half .^ 2 - prod (w))];
    centre = exp (2i * atan (sqrt (prod (w))));
    passed = ifelse (strcmp (kind, "stop"), 1, centre);
    nulls = repmat (ifelse (strcmp (kind, "stop"), [centre, conj(centre)], [1, -1]), 1, n);
  end
  poles = (1 + poles) ./ (1 - poles);
  a = real (poly (poles));
  b = real (poly (nulls)) * abs (prod (passed - poles) / prod (passed - nulls));
end

function y = filtfilt (b, a, x)
  if (! (isvector (b) && isvector (a) && ismatrix (x)))
    __refuse__ ("filtfilt", "second-order sections, or more than two dimensions");
  end
  n = max (numel (a), numel (b));
  b = postpad (b(:), n, 0, 1) / a(1);
  a = postpad (a(:), n, 0, 1) / a(1);
  y = ifelse (isrow (x), x.', x);
  edge = 3 * (n - 1);
  y = [2 * y(1, :) - y(edge+1:-1:2, :); y; 2 * y(end, :) - y(end-1:-1:end-edge, :)];
  steady = (eye (n - 1) - [-a(2:n), eye(n - 1, n - 2)]) \ (b(2:n) - b(1) * a(2:n));
  for pass = 1:2
    for j = 1:columns (y)
      y(:, j) = flipud (filter (b, a, y(:, j), steady * y(1, j)));
    end
  end
  y = y(edge+1:end-edge, :);
  y = ifelse (isrow (x), y.', y);
end

function y = padarray (x, widths, varargin)
  method = 0;
  sides = [1, 1];
  for option = varargin
    if (any (strcmp (option{1}, {"pre", "post", "both"})))
      sides = ! strcmp (option{1}, {"post", "pre"});
    else
      method = option{1};
    end
  end
  y = x;
  for dim = 1:numel (widths)
    n = size (y, dim);
    at = -widths(dim) * sides(1):n - 1 + widths(dim) * sides(2);
    ways = struct ("circular", mod (at, n), "replicate", min (max (at, 0), n - 1),
                   "symmetric", min (mod (at, 2 * n), mod (-1 - at, 2 * n)));
    index = repmat ({":"}, 1, max (ndims (y), dim));
    index{dim} = 1 + ways.(ifelse (ischar (method), method, "replicate"));
    y = y(index{:});
    if (! ischar (method))
      index{dim} = at < 0 | at >= n;
      y(index{:}) = cast (method, class (y));
    end
  end
end

function y = imfilter (x, kernel, varargin)
  border = 0;
  turned = reshape (kernel(end:-1:1), size (kernel));
  for option = varargin
    if (strcmp (option{1}, "conv"))
      turned = kernel;
    elseif (! any (strcmp (option{1}, {"same", "corr"})))
      border = option{1};
    end
  end
  if (strcmp (border, "full") || (any (strcmp (varargin, "conv")) && ! all (mod (size (kernel), 2))))
    __refuse__ ("imfilter", "'full', or 'conv' with a kernel of even size");
  end
  half = floor (size (kernel) / 2);
  y = convn (padarray (double (x), half, border), turned, "valid");
  index = arrayfun (@(dim) size (y, dim) - size (x, dim) + 1:size (y, dim), 1:ndims (y), "UniformOutput", false);
  y = cast (y(index{:}), class (x));
end

function h = fspecial (kind, shape = [3, 3], sigma = 0.5)
  shape = shape .* [1, 1];
  switch (kind)
    case "average"
      h = ones (shape) / prod (shape);
    case "gaussian"
      h = exp (-(((1:shape(1))' - (shape(1) + 1) / 2) .^ 2 + ((1:shape(2)) - (shape(2) + 1) / 2) .^ 2) / (2 * sigma ^ 2));
      h(h < eps * max (h(:))) = 0;
      h /= sum (h(:));
    case "sobel"
      h = [1; 0; -1] * [1, 2, 1];
    otherwise
      __refuse__ ("fspecial", kind);
  end
end

function y = imgaussfilt (x, sigma = 0.5)
  if (! isscalar (sigma))
    __refuse__ ("imgaussfilt", "two widths");
  end
  y = imfilter (x, fspecial ("gaussian", 2 * ceil (2 * sigma) + 1, sigma), "replicate");
end

function y = mat2gray (x, limits = [min(x(:)), max(x(:))])
  [x, limits] = deal (double (x), double (limits));
  y = max (0, min (1, ifelse (diff (limits), (x - limits(1)) / diff (limits), x)));
end

function y = im2col (x, block, kind = "sliding")
  if (! strcmp (kind, "sliding"))
    __refuse__ ("im2col", kind);
  end
  at = reshape (1:numel (x), size (x));
  places = at(1:block(1), 1:block(2))(:) + at(1:end-block(1)+1, 1:end-block(2)+1)(:)' - 1;
  y = reshape (x(places), size (places));
end

function y = medfilt2 (x, block = [3, 3], border = 0)
  if (! isnumeric (block) || ! all (mod (block, 2)))
    __refuse__ ("medfilt2", "a neighbourhood other than one of odd size");
  end
  y = reshape (median (im2col (padarray (x, (block - 1) / 2, border), block), 1), size (x));
end

function y = imresize (x, wanted, method = "bicubic")
  cubic = @(d) (1.5 * d .^ 3 - 2.5 * d .^ 2 + 1) .* (d <= 1) + (-0.5 * d .^ 3 + 2.5 * d .^ 2 - 4 * d + 2) .* (d > 1 & d <= 2);
  kernels = struct ("bicubic", @(d) cubic (abs (d)), "bilinear", @(d) max (1 - abs (d), 0), "nearest", @(d) d >= -0.5 & d < 0.5);
  if (! isfield (kernels, method) || any (isnan (wanted)) || ndims (x) > 3 || ! all (isfinite (x(:))))
    __refuse__ ("imresize", "this method or size, or values that are not finite");
  end
  before = size (x, 1:2);
  scales = ifelse (isscalar (wanted), [1, 1] * wanted(1), wanted(:)' ./ before);
  after = ifelse (isscalar (wanted), ceil (scales .* before), wanted(:)');
  y = x;
  [~, order] = sort (scales);
  for dim = order
    narrowing = ifelse (strcmp (method, "nearest"), 1, min (scales(dim), 1));  % against aliasing
    centres = ((1:after(dim))' - 0.5) / scales(dim) + 0.5;
    taps = floor (centres) + (-ceil (2 / narrowing):ceil (2 / narrowing) + 1);
    weights = double (kernels.(method) (narrowing * (centres - taps)));
    taps = 1 + min (mod (taps - 1, 2 * before(dim)), mod (-taps, 2 * before(dim)));
    matrix = sparse (repmat ((1:after(dim))', 1, columns (taps)), taps, weights ./ sum (weights, 2), after(dim), before(dim));
    turn = [dim, 3 - dim, 3];
    y = permute (double (y), turn);
    y = permute (reshape (full (matrix * y(:, :)), after(dim), columns (y), []), turn);
    if (! islogical (x))
      y = cast (y, class (x));
    end
  end
  if (islogical (x))
    y = y >= 0.5;
  end
end

function d = dctmtx (n)
  d = sqrt ([1; 2 * ones(n - 1, 1)] / n) .* cos (pi * (0:n-1)' .* (0.5:n) / n);
end

function y = dct (x)
  y = reshape (dctmtx (size (x, __dimension__ (x))) * shiftdim (x), size (x));
end

function y = idct (x)
  y = reshape (dctmtx (size (x, __dimension__ (x)))' * shiftdim (x), size (x));
end

function y = dct2 (x)
  y = dctmtx (rows (x)) * double (x) * dctmtx (columns (x))';
end

function y = idct2 (x)
  y = dctmtx (rows (x))' * x * dctmtx (columns (x));
end

% Optimisation, by Octave's own solvers. One that finds no solution is an error, since code seldom reads the flag.

function options = optimoptions (solver, varargin)
  options = ifelse (isstruct (solver), solver, struct ());
  older = struct ("MaxIterations", "MaxIter", "MaxFunctionEvaluations", "MaxFunEvals", "OptimalityTolerance", "TolFun",
                  "FunctionTolerance", "TolFun", "StepTolerance", "TolX");
  for i = 1:2:numel (varargin)
    options.(varargin{i}) = varargin{i + 1};
    if (isfield (older, varargin{i}))
      options.(older.(varargin{i})) = varargin{i + 1};
    end
  end
end

function [x, value, flag] = quadprog (h, f, a = [], b = [], ae = [], be = [], low = [], high = [], start = [], options = [])
  n = rows (h);
  [x, value, info] = qp (zeros (n, 1), full (h + h') / 2, postpad (full (f(:)), n, 0, 1), full (reshape (ae, [], n)), be(:),
    postpad (low(:), n, -Inf, 1), postpad (high(:), n, Inf, 1), [], full (reshape (a, [], n)), b(:), struct ("MaxIter", 1e5));
  assert (info.info < 2, "quadprog: Octave's qp, which stands in for it, found no solution (status %d).", info.info);
  flag = 1;
end

function [x, value, flag] = linprog (f, a = [], b = [], ae = [], be = [], low = [], high = [], varargin)
  n = numel (f);
  [x, value, failure, info] = glpk (f(:), [a; ae], [b(:); be(:)], postpad (low(:), n, -Inf, 1), postpad (high(:), n, Inf, 1),
    [repmat("U", 1, numel (b)), repmat("S", 1, numel (be))], repmat ("C", 1, n));
  assert (! failure && info.status == 5, "linprog: Octave's glpk, which stands in for it, found no solution.");
  flag = 1;
end

% MATLAB itself

function found = contains (texts, patterns)
  found = false;
  for pattern = cellstr (patterns)(:)'
    found = found | isempty (pattern{1}) | ! cellfun ("isempty", strfind (cellstr (texts), pattern{1}));
  end
end

function x = gpuArray (x)
end

function x = gather (x)
end

function pool = parpool (varargin)
  pool = [];
end

function pool = gcp (varargin)
  pool = [];
end

function count = matlabpool (varargin)
  count = 0;
end

% These take the place of Octave's own, for code that uses a form which Octave reads differently or not at all.

function older = verLessThan (product, version)
  older = false;
end

function bar = waitbar (varargin)
  bar = [];
end

function [r, p] = corr (x, varargin)
  y = x;
  if (mod (numel (varargin), 2))
    y = varargin{1};
    varargin(1) = [];
  end
  options = __options__ ("corr", varargin, struct ("type", "pearson", "rows", "all"));
  named = @(given, name) strncmpi (given, name, numel (given));
  if (named (options.rows, "complete"))
    kept = ! any (isnan ([x, y]), 2);
    [x, y] = deal (x(kept, :), y(kept, :));
  elseif (! named (options.rows, "all") && any (isnan ([x, y])(:)))
    __refuse__ ("corr", "missing values with these Rows");
  end
  if (! named (options.type, "pearson"))
    if (! named (options.type, "spearman") || nargout > 1)
      __refuse__ ("corr", "Kendall's type, nor does it give a p-value for Spearman's");
    end
    [x, y] = deal (tiedrank (x), tiedrank (y));
  end
  unit = @(x) (x - mean (x, 1)) ./ sqrt (sumsq (x - mean (x, 1), 1));
  r = unit (x)' * unit (y);
  r(abs (r) > 1) = sign (r(abs (r) > 1));
  if (nargout > 1)
    p = 2 * tcdf (-abs (r) .* sqrt ((rows (x) - 2) ./ (1 - r .^ 2)), rows (x) - 2);
    if (mod (nargin, 2))
      p(logical (eye (size (p)))) = 1;
    end
  end
end

function w = hanning (n, kind = "symmetric")
  if (strcmp (kind, "periodic"))
    w = hann (n, kind);
  else
    w = hann (n + 2)(2:end-1);  % Octave's has zeros at its ends
  end
end

function x = __inverse__ (name, varargin)
  % MATLAB's result is real if the spectrum is conjugate symmetric. Octave's keeps imaginary parts of rounding, and its
  % `max`, `min` and `<` then compare magnitudes.
  flagged = strcmp (varargin, "symmetric");
  x = builtin (name, varargin{! (flagged | strcmp (varargin, "nonsymmetric"))});
  residue = norm (imag (x(:)), Inf) / max (norm (x(:), Inf), realmin (class (x)));
  if (residue <= 16 * eps (class (x)) || (any (flagged) && residue <= sqrt (eps (class (x)))))
    x = real (x);
  elseif (any (flagged))
    __refuse__ (name, "'symmetric' for a spectrum that is not nearly so");
  end
end

function x = ifft (varargin)
  x = __inverse__ ("ifft", varargin{:});
end

function x = ifft2 (varargin)
  x = __inverse__ ("ifft2", varargin{:});
end

function x = ifftn (varargin)
  x = __inverse__ ("ifftn", varargin{:});
end

function varargout = __reduced__ (name, place, x, varargin)
  flagged = @(flag) strcmp (varargin, flag);
  whole = any (flagged ("all"));
  if (any (flagged ("omitnan")) && place == 2)  % max and min always omit them
    x(isnan (x)) = strcmp (name, "prod");
  end
  varargin(flagged ("all") | flagged ("omitnan")) = [];
  if (whole)
    x = x(:);
  end
  if (place == 3 && isscalar (varargin) && isempty (varargin{1}) && (whole || nargin > 4))
    varargin = {};
  end
  [varargout{1:nargout}] = builtin (name, x, varargin{:});
end

function y = sum (varargin)
  y = __reduced__ ("sum", 2, varargin{:});
end

function y = prod (varargin)
  y = __reduced__ ("prod", 2, varargin{:});
end

function varargout = max (varargin)
  [varargout{1:nargout + ! nargout}] = __reduced__ ("max", 3, varargin{:});
end

function varargout = min (varargin)
  [varargout{1:nargout + ! nargout}] = __reduced__ ("min", 3, varargin{:});
end

function y = any (x, varargin)
  if (nargin == 2 && strcmp (varargin{1}, "all"))
    y = builtin ("any", x(:));
  else
    y = builtin ("any", x, varargin{:});
  end
end

function y = all (x, varargin)
  if (nargin == 2 && strcmp (varargin{1}, "all"))
    y = builtin ("all", x(:));
  else
    y = builtin ("all", x, varargin{:});
  end
end

classdef inputParser < handle
  % MATLAB lets an optional argument be given by name. Octave takes that name for its value.
  properties
    CaseSensitive = false;
    FunctionName = "";
    KeepUnmatched = false;
    PartialMatching = true;
    StructExpand = true;
    Parameters = {};
    Results = struct ();
    Unmatched = struct ();
    UsingDefaults = {};
    declared = struct ("name", {}, "kind", {}, "default", {}, "check", {});
  end
  methods
    function addRequired (p, name, check = [])
      p.declare (name, "required", [], check);
    end
    function addOptional (p, name, default, check = [])
      p.declare (name, "optional", default, check);
    end
    function addParameter (p, name, default, check = [])
      p.declare (name, "named", default, check);
    end
    function addParamValue (p, varargin)
      p.addParameter (varargin{:});
    end
    function declare (p, name, kind, default, check)
      p.declared(end + 1) = struct ("name", name, "kind", kind, "default", {default}, "check", {check});
      p.Parameters = sort ({p.declared.name});
    end
    function found = matching (p, name)
      names = {p.declared.name};
      names(strcmp ({p.declared.kind}, "required")) = {""};
      [whole, start] = deal (ifelse (p.CaseSensitive, @strcmp, @strcmpi), ifelse (p.CaseSensitive, @strncmp, @strncmpi));
      found = find (whole (name, names) & ! isempty (name));
      if (isempty (found) && p.PartialMatching && ! isempty (name))
        found = find (start (name, names, numel (name)));
      end
    end
    function valid = passes (p, one, value)
      valid = true;
      if (! isempty (one.check))
        try
          ans = true;  % a check may return nothing, and object by an error
          one.check (value);
          valid = ! islogical (ans) || all (ans(:));
        catch
          valid = false;
        end
      end
    end
    function parse (p, varargin)
      given = p.Unmatched = struct ();
      for one = p.declared(! strcmp ({p.declared.kind}, "named"))
        required = strcmp (one.kind, "required");
        if (isempty (varargin))
          assert (! required, "%s: not enough input arguments.", p.FunctionName);
          break;
        end
        value = varargin{1};
        text = ischar (value) && (isempty (one.check) || ! p.passes (one, value)
                                  || (numel (varargin) > 1 && any (strcmpi (value, p.Parameters))));
        if (! required && (text || (isstruct (value) && p.StructExpand && (isempty (one.check) || ! p.passes (one, value)))))
          break;
        end
        given.(one.name) = value;
        varargin(1) = [];
      end
      while (! isempty (varargin))
        if (isstruct (varargin{1}) && p.StructExpand)
          varargin = [[fieldnames(varargin{1}), struct2cell(varargin{1})]'(:)', varargin(2:end)];
          continue;
        end
        assert (ischar (varargin{1}) && numel (varargin) > 1, "%s: expected a name and its value.", p.FunctionName);
        found = p.matching (varargin{1});
        if (isscalar (found))
          given.(p.declared(found).name) = varargin{2};
        elseif (isempty (found) && p.KeepUnmatched)
          p.Unmatched.(varargin{1}) = varargin{2};
        else
          error ("'%s' is not one of the parameters %s.", varargin{1}, strjoin (p.Parameters, ", "));
        end
        varargin(1:2) = [];
      end
      p.UsingDefaults = setdiff (p.Parameters, fieldnames (given))(:)';
      for one = p.declared
        if (! isfield (given, one.name))
          given.(one.name) = one.default;
        elseif (! p.passes (one, given.(one.name)))
          error ("The value of '%s' is invalid. It must satisfy %s.", one.name, func2str (one.check));
        end
      end
      p.Results = orderfields (given);
    end
  end
end
