def embedding_similarity_score(candidates_file, references_file, layer, idf):
    import bert_score

    candidates, references = (open(path, encoding="utf-8").read().splitlines() for path in (candidates_file, references_file))
    precision, recall, f1 = bert_score.score(
        candidates, references, model_type="distilbert/distilbert-base-uncased", num_layers=layer, idf=idf, device="cpu"
    )
    return {"f1": f1.tolist(), "mean_precision": precision.mean().item(), "mean_recall": recall.mean().item()}
