"""The stand-ins for MATLAB's toolboxes, against scipy and the definitions in MATLAB's manual."""

import numpy as np
import pytest
from scipy import fft, ndimage, signal, stats
from scipy.spatial import distance
from support.repositories import commit

from jupyter_toolmaker import ToolError, make
from jupyter_toolmaker.installing.languages.toolboxes import REPLACED_FOR, called_by, stand_ins

X = np.random.default_rng(0).normal(size=(40, 3))
V, P, AT = X[:, 0], [0.001, 0.3, 0.5, 0.9], [-1, 0, 0.4, 2, 30]
FIT = stats.linregress(X[:, 1], V)
VALUES = {
    "normpdf(at, 1, 2)": stats.norm.pdf(AT, 1, 2),
    "max(0, ifft(fft(x(1:30, :)) .* real(fft((1:30)' == 1))))": np.maximum(0, X[:30]),
    "[isreal(ifft2(fft2(x))), isreal(ifftn(fftn(x), 'symmetric')), isreal(ifft([1 2 3i]))]": [1, 1, 0],
    "normcdf(at)": stats.norm.cdf(AT),
    "normcdf(at, 'upper')": stats.norm.sf(AT),
    "norminv(p, 1, 2)": stats.norm.ppf(P, 1, 2),
    "normpdf(0, 0, -1)": np.nan,
    "gampdf(at, 2, 3)": stats.gamma.pdf(AT, 2, scale=3),
    "gaminv(p, 2, 3)": stats.gamma.ppf(P, 2, scale=3),
    "chi2pdf(at, 3)": stats.chi2.pdf(AT, 3),
    "chi2cdf(at, 3, 'upper')": stats.chi2.sf(AT, 3),
    "chi2inv(p, 3)": stats.chi2.ppf(P, 3),
    "betapdf(at, 2, 3)": stats.beta.pdf(AT, 2, 3),
    "betainv(p, 2, 3)": stats.beta.ppf(P, 2, 3),
    "tpdf(at, 4)": stats.t.pdf(AT, 4),
    "tcdf(at, 4)": stats.t.cdf(AT, 4),
    "tinv(p, 4)": stats.t.ppf(P, 4),
    "fcdf(at, 3, 7)": stats.f.cdf(AT, 3, 7),
    "fcdf(at, 3, 7, 'upper')": stats.f.sf(AT, 3, 7),
    "poisspdf(at, 3)": stats.poisson.pmf(AT, 3),
    "binopdf(at, 9, 0.3)": stats.binom.pmf(AT, 9, 0.3),
    "mvnpdf(x, [1 0 0], cov(x))": stats.multivariate_normal.pdf(X, [1, 0, 0], np.cov(X.T)),
    "[nanmean([1 NaN 3]), nansum([1 NaN 3]), nanstd([1 NaN 3]), nanmedian([1 NaN 3]), nanmax([1 NaN])]": [2, 4, 2**0.5, 2, 1],
    "[nanvar([1 NaN 3], 1), nanmin([1 NaN]), geomean([2 8])]": [1, 1, 4],
    "tiedrank([5 NaN 5 1])": [2.5, np.nan, 2.5, 1],
    "[maxk([1 5 3], 2), mink([1 5 3], 2)]": [5, 3, 1, 3],
    "histcounts([v; 1], -1:1)": np.histogram([*V, 1], [-1, 0, 1])[0],
    "regress(v, [ones(40, 1), x(:, 2)])": [FIT.intercept, FIT.slope],
    "nthargout(2, 3, @regress, v, [ones(40, 1), x(:, 2)])(2, 2)": FIT.slope + stats.t.ppf(0.975, 38) * FIT.stderr,
    "var(nthargout(2, 2, @pca, x))": np.linalg.eigvalsh(np.cov(X.T))[::-1],
    "dummyvar({categorical([7 2 7])})": [[0, 1], [1, 0], [0, 1]],
    "dummyvar([3 1])": [[0, 0, 1], [1, 0, 0]],
    "[grp2idx({'b', 'a'}), grp2idx(categorical({'b', 'a'}))]": [[1, 2], [2, 1]],
    "length(categorical([7 2 7]))": 3,
    "squareform(pdist(x))": distance.cdist(X, X),
    "squareform(squareform(pdist(x, 'cityblock')))": distance.pdist(X, "cityblock"),
    "pdist2(x(1:5, :), x(6:9, :), 'correlation')": distance.cdist(X[:5], X[5:9], "correlation"),
    "knnsearch(x, x(1:4, :), 'K', 3)": distance.cdist(X[:4], X).argsort()[:, :3] + 1,
    "sort(nthargout(2, 2, @kmeans, [v; v + 99], 2, 'Replicates', 3))": [V.mean(), V.mean() + 99],
    "[hann(5), hanning(5)]'": [signal.windows.hann(5), signal.windows.hann(7)[1:-1]],
    "[hilbert(v); hilbert(v(1:7)').']": [*signal.hilbert(V), *signal.hilbert(V[:7])],
    "downsample(v, 3, 1)": V[1::3],
    "xcorr(v, x(:, 2), 3, 'biased')": signal.correlate(V, X[:, 1])[36:43] / 40,
    "[nthargout(1:2, @butter, 3, 0.2){:}]": signal.butter(3, 0.2),
    "[nthargout(1:2, @butter, 3, 0.2, 'high'){:}]": signal.butter(3, 0.2, "high"),
    "[nthargout(1:2, @butter, 3, [0.2 0.5]){:}]": signal.butter(3, [0.2, 0.5], "band"),
    "[nthargout(1:2, @butter, 3, [0.2 0.5], 'stop'){:}]": signal.butter(3, [0.2, 0.5], "stop"),
    "filtfilt([1 2 1], [4 -1 0.5], x)": signal.filtfilt([1, 2, 1], [4, -1, 0.5], X, 0, padlen=6),
    "padarray(x, [1 2], 'symmetric', 'post')": np.pad(X, [(0, 1), (0, 2)], "symmetric"),
    "imfilter(x, fspecial('gaussian', 3, 1), 'replicate')": ndimage.gaussian_filter(X, 1, mode="nearest", radius=1),
    "imfilter(x, [1 2; 3 4])": ndimage.correlate(X, [[1, 2], [3, 4]], mode="constant", origin=-1),
    "[nthargout(2:3, @ttest, v', 0.1){:}]": [(t := stats.ttest_1samp(V, 0.1)).pvalue, *t.confidence_interval()],
    "nthargout(2, 2, @ttest2, x(1:9, :), x(10:end, :), 'Tail', 'right')": stats.ttest_ind(X[:9], X[9:], alternative="greater").pvalue,
    "corr(x, 'type', 'Spearman')": stats.spearmanr(X).statistic,
    "[nthargout(1:2, @corr, [v; NaN], [x(:, 2); 0], 'rows', 'complete'){:}]": [FIT.rvalue, FIT.pvalue],
    "smooth([1 2 6 3 8 1])": [1, 3, 4, 4, 4, 1],
    "imgaussfilt(x, 1)": ndimage.gaussian_filter(X, 1, mode="nearest", radius=2),
    "medfilt2(x)": signal.medfilt2d(X),
    "mat2gray([2 4 3])": [0, 1, 0.5],
    "imresize([1 2; 3 4], 2, 'nearest')": np.kron([[1, 2], [3, 4]], np.ones((2, 2))),
    "imresize(x, [80 6], 'bilinear')": ndimage.zoom(X, 2, order=1, mode="nearest", grid_mode=True),
    "imresize(repmat(1:20, 4, 1), 0.5)(1, 3:8)": np.arange(5.5, 16, 2),
    "[dct(x), idct(x), dct2(x), idct2(x)]": np.hstack([fft.dct(X, 2, None, 0, "ortho"), fft.idct(X, 2, None, 0, "ortho"), fft.dctn(X, norm="ortho"), fft.idctn(X, norm="ortho")]),
    "quadprog(eye(2), [-3 -3], [1 0], 1, [], [], [], [], [], optimoptions('quadprog', 'Display', 'off'))": [1, 3],
    "quadprog(eye(2), [], [], [], [1 1], 2, [1.5 0])": [1.5, 0.5],
    "linprog([-1 -2], [1 1], 4, [], [], [0 0], [9 3])": [1, 3],
    "[close(waitbar(0, 'Wait')), verLessThan('matlab', '8.4')]": [1, 0],
    "round(mnrnd(n, [0.2 0.8], 2) / 1e4)": [2, 8, 2, 8],
    "contains({'abc', 'd'}, 'b')": [1, 0],
    "[sum(x, 'all'), max(x, [], 'all'), min(x, [], 1, 'omitnan'), max(1, 2)]": [X.sum(), X.max(), *X.min(0), 2],
    "[sum([1 NaN], 2, 'omitnan'), prod([2 NaN], 'omitnan'), any(eye(2), 'all'), all(eye(2), 'all')]": [1, 2, 1, 0],
    "[options(1), options(1, 5), options(1, 'lambda', 7, 'k', 4), options(1, struct('L', 9))]": [2, 3, 5, 3, 4, 7, 2, 9],
}  # fmt: skip
DRAWS = {
    "normrnd(1, 2, n, 1)": stats.norm(1, 2), "lognrnd(0, 0.3, [n 1])": stats.lognorm(0.3),
    "unifrnd(1, 3, n, 1)": stats.uniform(1, 2), "unidrnd(4, n, 1)": stats.randint(1, 5),
    "exprnd(2 * ones(n, 1))": stats.expon(0, 2), "gamrnd(2, 3, n, 1)": stats.gamma(2, scale=3),
    "betarnd(0.5, 2, n, 1)": stats.beta(0.5, 2), "trnd(9, n, 1)": stats.t(9), "poissrnd(3, n, 1)": stats.poisson(3),
    "binornd(5, 0.2, n, 1)": stats.binom(5, 0.2), "mvnrnd([1 2], [2 1; 1 3], n) * [1; 1]": stats.norm(3, 7**0.5),
    "datasample(1:4, n)": stats.randint(1, 5),
    "randsample([0 1], n, true, [1 3])": stats.bernoulli(0.75),
}  # fmt: skip
OPTIONS = """function y = options(varargin)
p = inputParser;
addRequired(p, 'x', @isnumeric);
addOptional(p, 'K', 2);
p.addOptional('lambda', 3, @(x) validateattributes(x, {'numeric'}, {'positive'}));
parse(p, varargin{:});
y = [p.Results.K, p.Results.lambda];
"""


@pytest.fixture(scope="module")
def tool(cache, tmp_path_factory):
    unused = "\n".join([*VALUES, *DRAWS])
    code = (
        f"function y = compute(code, x, p, at)\nv = x(:, 1); n = 1e5; rng(1);\ny = eval(code);\nif 0\n{unused}\nend\n"
    )
    tool = make(commit(tmp_path_factory.mktemp("lab"), {"compute.m": code, "options.m": OPTIONS}), wrap="compute.m")
    yield tool
    tool.close()


@pytest.mark.full
@pytest.mark.parametrize("code", VALUES)
def test_a_stand_in_gives_the_value_of_its_definition(tool, code):
    np.testing.assert_allclose(np.ravel(tool(code, X, P, AT)), np.ravel(VALUES[code]), rtol=1e-8)


@pytest.mark.full
@pytest.mark.parametrize("code", DRAWS)
def test_random_numbers_have_their_distribution(tool, code):
    drawn, expected = np.ravel(tool(code, X, P, AT)), DRAWS[code]
    np.testing.assert_array_equal(drawn, np.ravel(tool(code, X, P, AT)))  # the code sets a seed
    assert len(drawn) == 1e5 and [drawn.mean(), drawn.std()] == pytest.approx(
        [expected.mean(), expected.std()], 0.02, 0.01
    )


@pytest.mark.full
@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("pca(x, 'Centered', false)", "stand-in does not take"),
        ("kmeans(x, 2, 'OnlinePhase', 'on')", "the option OnlinePhase"),
        ("options(1, 'lambda', -1)", "'lambda' is invalid"),
        ("options(1, 'mu', 1)", "not one of the parameters"),
        ("readtable('a.csv')", "MATLAB's `readtable`, which Octave lacks"),
    ],
)
def test_what_has_no_stand_in_is_refused(tool, code, said):
    with pytest.raises(ToolError, match=said):
        tool(code, X, P, AT)


@pytest.mark.full
def test_stand_ins_are_a_departure_and_octave_has_none_of_them(tool):
    assert "normpdf, normrnd" in " ".join(tool.record.departures)
    names = sorted(stand_ins().keys() - REPLACED_FOR.keys())
    places = tool("cellfun(@which, x, 'UniformOutput', false)", names, P, AT)
    assert [place for place in places if place and "/added/" not in place] == []


def test_only_what_the_code_calls_and_lacks_is_stood_in_for():
    code = "pca = 3; y = pca + s.kmeans + normrnd(0, 1) + pdist(x) + max(x) + sum(f(x), 'all');"
    assert called_by([code], ["pdist"]) == ["normrnd", "sum"]
