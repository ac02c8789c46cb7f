BEGIN TRANSACTION;
CREATE TABLE entries (
    round INTEGER NOT NULL, participant TEXT NOT NULL, entry TEXT NOT NULL,
    PRIMARY KEY (round, participant));
INSERT INTO "entries" VALUES(1,'a','{"score_0": "20", "reason_0": "Simulated", "score_1": "50"}');
INSERT INTO "entries" VALUES(1,'b','{"score_0": "70", "reason_0": "Simulated", "score_1": "50"}');
INSERT INTO "entries" VALUES(1,'c','{"score_0": "90", "reason_0": "Simulated", "score_1": "50"}');
INSERT INTO "entries" VALUES(2,'c','{"score_0": "90", "reason_0": "Simulated", "score_1": "50"}');
INSERT INTO "entries" VALUES(2,'a','{"score_0": "60", "reason_0": "Simulated", "score_1": "50"}');
INSERT INTO "entries" VALUES(2,'b','{"score_0": "80", "reason_0": "Simulated", "score_1": "50"}');
CREATE TABLE rounds (
    id INTEGER PRIMARY KEY, study TEXT NOT NULL, site INTEGER NOT NULL, is_open INTEGER NOT NULL);
INSERT INTO "rounds" VALUES(1,'f2f46febd76c6be1e12bbdc2e317bc596448b5effa983199',0,0);
INSERT INTO "rounds" VALUES(2,'f2f46febd76c6be1e12bbdc2e317bc596448b5effa983199',0,1);
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "settings" VALUES('study','{"format": "hpwidgets study", "version": 3, "software": "0.1.0", "study": {"title": "", "sites": [{"name": "", "triangulation": {"scale": "log", "estimates": [{"name": "Unique object", "estimate": 1050.0, "lower": 820.0, "upper": 1400.0, "confidence": 80.0, "rationale": "Objects reached all known venues", "se": "", "half": "", "shared_survey": "", "prior_median": "", "loadings": [], "analysis": ""}, {"name": "Event", "estimate": 190.0, "lower": 160.0, "upper": 240.0, "confidence": 5.0, "rationale": "Below the survey''s own sample size", "se": "", "half": "", "shared_survey": "", "prior_median": "", "loadings": [], "analysis": ""}], "prior": {"median": "", "q75": "", "plausible_low": "", "plausible_high": "", "lower": "", "upper": "", "rationale": ""}, "tau_multiplier": 0.1, "correlation": 0.5}, "population": "", "region": "", "adults": "", "urban": "", "covariates": {}, "analyses": [], "drafts": [], "scoring": null}], "nations": []}}');
INSERT INTO "settings" VALUES('saves','1');
INSERT INTO "settings" VALUES('site','0');
INSERT INTO "settings" VALUES('loading','f2f46febd76c6be1e12bbdc2e317bc596448b5effa983199');
COMMIT;
PRAGMA user_version = 1;
