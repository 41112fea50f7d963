"""What features.py times. A case is a Python expression, or a command line, over the names of `Inputs`."""

from typing import NamedTuple


class Section(NamedTuple):
    title: str
    grows: str  # the parameter of `Inputs`
    sizes: tuple[int, int]  # small and large; ten times the large is added
    cases: str  # one a line


ROWS, FEWER_ROWS, UNITS, PIXELS, SECONDS = (470, 17_000), (470, 2300), (48, 870), (9000, 230_000), (3, 29)

TRAINING = """
new().fit(X)
new().fit(frame)
new().fit(polars)
new().fit(gaps)
new().fit(mixed)
new().fit(mixed_polars)
new().fit(csr)
new().fit(csv)
new().fit(X, sample_weight=y + 1)
new(metric="cosine").fit(X)
new(metric="cosine").fit(gaps)
new(metric="manhattan").fit(X)
new(metric="chebyshev").fit(X)
new(n_epochs=7).fit(X)
new(n_epochs=7).fit(frame)
new(n_epochs=7).fit(polars)
new(algorithm="online").fit(X)
new(algorithm="online", n_epochs=1).fit(X)
new(algorithm="online", n_epochs=1, metric="cosine").fit(X)
new(algorithm="online", n_epochs=1, metric="manhattan").fit(X)
new(algorithm="online", n_epochs=1).fit(gaps)
new(feature_weights={"gauge 0": 2}).fit(frame)
new(conscience=True).fit(X)
SOM().fit_predict(X)
"""
GRIDS = """
new().fit(X)
new(neighborhood="bubble").fit(X)
new(neighborhood="cone").fit(X)
new(neighborhood="epanechnikov").fit(X)
new(neighborhood="mexican_hat").fit(X)
new(topology="rectangular").fit(X)
new(wrap=True).fit(X)
new(algorithm="online", n_epochs=2).fit(X)
new(algorithm="online", n_epochs=2, neighborhood="bubble").fit(X)
list(new().iter_fit(X))
classic.epochwise(shape, presentations=43_500 // som.grid_.n_units).fit(X)
classic.stepwise(shape, presentations=43_500 // som.grid_.n_units).fit(X)
classic.conscience_step(som.codebook_, som.codebook_[:, 0] * 0, X[0], gain=0.1, memory=0.01, bias=1)
SOM.from_codebook(som.codebook_, shape)
Grid(shape).neighbors
som.grid_.blur(som.codebook_, 2.0)
som.predict(X)
SOMClassifier(new()).fit(X, labels)
SOMClustering(som=new()).fit(X)
"""
MAPPING = """
som.predict(X)
frame_som.predict(frame)
frame_som.predict(polars)
som.predict(gaps)
mixed_som.predict(mixed)
mixed_som.predict(mixed_polars)
by_metric["cosine"].predict(X)
by_metric["manhattan"].predict(X)
by_metric["chebyshev"].predict(X)
som.predict(csr)
som.transform(X)
som.winners(X, k=5)
som.score(X)
som.novelty(X)
som.novelty_by_column(X)
stream.calibrate_novelty(X)
som.quantize(X)
frame_som.quantize(frame)
mixed_som.quantize(mixed)
som.impute(gaps)
mixed_som.impute(mixed)
mixed_som.impute(mixed_polars)
"""
CHUNKS = """
som.predict(chunk)
frame_som.predict(frame_chunk)
frame_som.predict(polars_chunk)
mixed_som.predict(mixed_chunk)
som.novelty(chunk)
mixed_som.impute(mixed_chunk)
classifier.predict(chunk)
regressor.predict(chunk)
clustering.predict(chunk)
stream.partial_fit(chunk)
frame_stream.partial_fit(frame_chunk)
"""
WIDTH = """
new().fit(X)
new().fit(frame)
som.predict(X)
frame_som.predict(frame)
frame_som.predict(polars)
frame_som.predict(frame_chunk)
mixed_som.impute(mixed)
read_table(csv)
SOMClassifier(new()).fit(X, labels)
SOMClustering(som=new()).fit(X)
metrics.diagnose(som, X)
write_report(frame_som, frame, out + ".html")
plot.overview(som)
plot.lines(som)
plot.bars(som)
plot.net(som, X)
save(som, out + ".som")
"""
CATEGORIES = """
new().fit(mixed)
mixed_som.predict(mixed)
mixed_som.predict(mixed_chunk)
mixed_som.impute(mixed)
write_report(mixed_som, mixed, out + ".html")
plot.overview(mixed_som)
SOMClassifier(new(), method="vote").fit(X, sites)
plot.labels(som, X, sites)
plot.pies(som, X, sites)
write_report(som, X, out + ".html", y=sites)
"""
PREDICTORS = """
SOMClassifier(new()).fit(X, labels)
SOMClassifier(new(), method="vote").fit(X, labels)
SOMClassifier(new(), method="lvq").fit(X, labels)
classifier.predict(X)
classifier.predict_proba(X)
classifier.score(X, labels)
SOMRegressor(new()).fit(X, target)
regressor.predict(X)
SOMClustering(som=new()).fit(X)
SOMClustering(6, som=new()).fit(X)
SOMClustering(6, som=new(), max_size=len(X) // 5).fit(X)
clustering.predict(X)
clustering.assign(X)
clustering.describe()
"""
MEASURES = """
metrics.quantization_error(som, X)
metrics.topographic_error(som, X)
metrics.distortion(som, X)
metrics.explained_variance(som, X)
metrics.kaski_lagus_error(som, X)
metrics.trustworthiness(som, X)
metrics.continuity(som, X)
metrics.hits(som, X)
metrics.empty_share(som, X)
metrics.remember_hits(som, X)
metrics.cell_means(som, X, target)
metrics.class_counts(som, X, labels)
metrics.purity(som, X, labels)
metrics.p_matrix(som, X)
metrics.u_star_matrix(som, X)
metrics.measures(som, X)
metrics.diagnose(som, X)
metrics.drift(som, shifted)
metrics.align(other_som, som, X)
metrics.prediction_scores(classifier, X, labels)
write_report(mixed_som, mixed, out + ".html", y=labels)
"""
WORKFLOW = """
train(csv)
train(mixed, transform="*=rank")
map_table(model, csv)
map_table(model, csv, output=out + ".parquet")
evaluate(model, csv, label="tree")
calibrate(model, csv, output=out + ".som")
explore(model, csv)
group_table(clusters_file, csv, group="tree", medians=True)
annotate(adata, som)
new().fit(from_anndata(adata, "X"))
"""
SEGMENTS = """
SOMClustering(6, som=new(), method="kmeans").fit(X)
SOMClustering(6, som=new(), method="ward").fit(X)
SOMClustering(6, som=new(), method="consensus").fit(X)
metrics.profile(clustering, X)
metrics.by_group(clustering, X, labels)
metrics.equal_weights(labels)
metrics.matching_weights(som, shifted, X)
metrics.spanning_tree(som)
plot.profile(clustering)
plot.boxes(clustering, X)
plot.dendrogram(clustering, X)
plot.cluster_counts(clustering, X)
plot.tree(clustering)
plot.scatter(clustering, X, [0, 1])
plot.shares(clustering, X, labels)
plot.contrast(clustering, X, labels, between=["ash", "elm"])
plot.sites(frame_som, frame, east="gauge 0", north="gauge 1")
plot.control_chart(som, shifted)
"""
DISTANCES = """
new(layers={"a": Layer("gauge 1*"), "b": "gauge 2"}).fit(frame)
metrics.by_layer(layered_som, frame)
new(metric="braycurtis").fit(abs(X))
new(metric="dtw").fit(X)
plot.medoids(series_som)
new().fit(X, errors=errors)
som.predict(X, errors=errors)
"""
FIELDS = """
SOM((3, 4)).fit(scan_field(field))
field_som.predict(field)
metrics.patterns(field_som)
metrics.composites(field_som, field)
metrics.frequencies(field_som, field)
metrics.transitions(field_som, field)
metrics.sammon(field_som)
plot.fields(field_som, field)
plot.frequencies(field_som, field)
plot.transitions(field_som, field)
plot.sammon(field_som)
"""
MAP_MEASURES = """
metrics.u_matrix(som)
metrics.topographic_product(som)
metrics.distortion(som, X)
metrics.kaski_lagus_error(som, X)
metrics.p_matrix(som, X)
metrics.diagnose(som, X)
metrics.drift(som, shifted)
metrics.align(other_som, som, X)
write_report(som, X, out + ".html")
"""
MAP_PLOTS = """
plot.overview(som)
plot.u_matrix(som)
plot.u_matrix(som, expanded=True)
plot.cells(som, som.codebook_[:, 0])
plot.borders(som, clustering.unit_labels_)
plot.plane(som, 0)
plot.planes(som)
plot.hits(som)
plot.labels(som, X, labels)
plot.pies(som, X, labels)
plot.predictions(classifier)
plot.clusters(clustering)
plot.lines(som)
plot.bars(som)
plot.tiles(som, (13, 1))
plot.net(som)
plot.history(som)
plot.activity(sheet)
plot.lateral_synapses(sheet)
plot.save(plot.u_matrix(som), out + ".svg")
plot.save(plot.planes(som), out + ".pdf")
plot.animate_training(new(), X, out + ".gif", n_frames=10)
plot.animate_bubble(sheet, recording, out + ".gif")
"""
ROW_PLOTS = """
plot.hits(som, X)
plot.labels(som, X, labels)
plot.pies(som, X, labels)
plot.variable(som, X, target)
plot.p_matrix(som, X)
plot.u_star_matrix(som, X)
plot.drift(som, shifted)
plot.net(som, X)
plot.trajectory(som, X[y == 5])
plot.animate_training(new(), X, out + ".gif")
"""
MODEL_FILES = """
save(som, out + ".som")
load(som_file)
save(classifier, out + ".som")
load(model)
save(som, out + ".cod")
load(cod)
save(som, out + ".wts")
load(wts)
save(som, out + ".umx")
save(som, out + ".csv")
load_pickle(pickled)
"""
TABLES = """
read_table(csv)
read_table(messy_csv)
read_table(parquet)
read_table(dat)
mixed_som.dataset(scan_table(csv))
write_columns(columns, out + ".csv")
write_columns(columns, out + ".parquet")
"""
SLOWER = """
read_table(xlsx)
write_columns(columns, out + ".xlsx")
metrics.tune(SOM(), X)
"""
IMAGES = """
image.palette(photo)
image.palette(photo, 16, dither=1)
image.save_palette(photo, out + ".png")
image.save_palette(photo, out + ".gif")
image.compress(photo)
image.compress(photo, psnr=36)
image.compress(photo, size=photo.size // 30)
image.compress(photo, method="blocks")
image.decompress(packed)
image.decompress(packed_blocks)
image.plot_codebook(packed_blocks)
image.psnr(photo, photo[::-1])
image.ssim(photo, photo[::-1])
"""
SPEECH = """
speech.read_sound(wav)
speech.analyze(sound)
speech.analyze(stereo)
speech.PhoneticMap(new()).fit([sound], phones=[phones])
speech.PhoneticMap(new()).fit(utterances, words)
phone_map.trajectory(sound)
phone_map.transcribe(sound)
phone_map.plot(sound, end=2)
word_map.recognize(utterances[0])
speech.save(word_map, out + ".som")
speech.load(word_model)
"""
SHEETS = """
cortex.Sheet(shape).run(sheet.bump(), 10)
sheet.step(0.2)
sheet.bubbles()
cortex.mexican_hat(som.codebook_[:, 0], 3)
cortex.input_current(som.codebook_, X[0])
cortex.adapt(som.codebook_, X[0], som.codebook_[:, 0] > 0, 0.001)
"""
BUBBLE_MAPS = """
cortex.BubbleMap(shape, 0).fit(X)
bubble_map.predict(X)
"""
TABLE_COMMANDS = """
somkit train {csv} -o {out}.som
somkit train {csv} --label tree -o {out}.som
somkit train {messy_csv} --clusters auto -o {out}.som
somkit map {model} {csv} -o {out}.csv
somkit evaluate {model} {csv} --label tree
somkit report {model} {csv} -o {out}.html
somkit calibrate {model} {csv} -o {out}.som
somkit clusters {clusters_file} {csv} --profile {out}.csv
somkit groups {clusters_file} {csv} --group tree -o {out}.csv
"""
MAP_COMMANDS = """
somkit info {model}
somkit plot {model} -o {out}.png
somkit convert {som_file} {out}.cod
somkit bubble --shape {shape[0]}x{shape[1]} -o {out}.gif
"""
IMAGE_COMMANDS = """
somkit palette {png} -o {out}.png
somkit compress {png} -o {out}.somz
somkit decompress {somz} -o {out}.png
"""
SPEECH_COMMANDS = """
somkit speech train {wav} --phones {phones_csv} -o {out}.som
somkit speech transcribe {phone_model} {wav} -o {out}.csv
somkit speech recognize {word_model} {word_wav}
somkit speech plot {phone_model} {wav} --end 2 -o {out}.png
"""
FIXED = """
somkit --help
somkit demo {out}
cortex.Neuron().run(0.5, 10)
Schedule().values((9, 1), range(1000), 1000)
"""

SECTIONS = [
    Section("Training", "rows", ROWS, TRAINING),
    Section("Grids and neighbourhoods", "units", UNITS, GRIDS),
    Section("Mapping rows", "rows", ROWS, MAPPING),
    Section("One row and small chunks", "chunk", (1, 12), CHUNKS),
    Section("Wide tables", "columns", (3, 70), WIDTH),
    Section("Categorical columns and many classes", "categories", (4, 95), CATEGORIES),
    Section("Classifiers, regressors and clusters", "rows", ROWS, PREDICTORS),
    Section("Measures and the report", "rows", ROWS, MEASURES),
    Section("From a table to an answer", "rows", ROWS, WORKFLOW),
    Section("Segments, groups and monitoring", "rows", ROWS, SEGMENTS),
    Section("Layers, other distances and errors", "rows", FEWER_ROWS, DISTANCES),
    Section("Fields of 20 x 30 cells", "rows", FEWER_ROWS, FIELDS),
    Section("Measures of large maps", "units", UNITS, MAP_MEASURES),
    Section("Plots of a map", "units", UNITS, MAP_PLOTS),
    Section("Plots of rows", "rows", ROWS, ROW_PLOTS),
    Section("Model files", "units", UNITS, MODEL_FILES),
    Section("Tables", "rows", ROWS, TABLES),
    Section("Workbooks and tuning", "rows", FEWER_ROWS, SLOWER),
    Section("Images", "pixels", PIXELS, IMAGES),
    Section("Speech", "seconds", SECONDS, SPEECH),
    Section("Sheets of neurons", "units", UNITS, SHEETS),
    Section("The bubble map", "rows", FEWER_ROWS, BUBBLE_MAPS),
    Section("Commands on tables", "rows", ROWS, TABLE_COMMANDS),
    Section("Commands on maps", "units", UNITS, MAP_COMMANDS),
    Section("Commands on images", "pixels", PIXELS, IMAGE_COMMANDS),
    Section("Commands on sound", "seconds", SECONDS, SPEECH_COMMANDS),
    Section("Without an input", "", (0, 0), FIXED),
]
